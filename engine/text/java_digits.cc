// Which decimal digits Java prints for a floating-point number.

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <cmath>

#include "core/decimal.h"
#include "text/numbers.h"

namespace stoker {
namespace {

std::atomic<bool> prints_shortest_digits = false;

constexpr int32_t kMaxPowerOfFive = 50;
constexpr double kDigitsPerBit = 0.301029995663981;

constexpr std::array<UInt128, kMaxPowerOfFive + 1> kPowersOfFive = [] {
  std::array<UInt128, kMaxPowerOfFive + 1> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 5;
  return powers;
}();

int32_t BitsOfPowerOfFive(int32_t power) { return power == 0 ? 0 : std::bit_width(kPowersOfFive[power]); }

ScaledDecimal WithoutTrailingZeros(uint64_t digits, int32_t scale) {
  for (; digits % 10 == 0; digits /= 10) --scale;
  return {digits, scale};
}

template <typename T>
ScaledDecimal ShortestDigits(T magnitude) {
  std::array<char, kMaxNumberLength> text{};
  const char* end = std::to_chars(text.begin(), text.end(), magnitude, std::chars_format::scientific).ptr;
  return *ParseDecimal({text.data(), end});
}

// A number over its leading power of ten, as remainder / unit. The numbers within `margin` of it round to it.
struct Fraction {
  UInt128 remainder;
  UInt128 unit;
  UInt128 margin;
  int32_t exponent;
};

// Emits digits until the rest is within the margin. Java does this in the narrowest integer that holds the operands,
// and where its sums wrap around, the last digit shows it.
template <typename Signed, typename Unsigned>
ScaledDecimal GenerateDigits(const Fraction& fraction) {
  auto remainder = static_cast<Unsigned>(fraction.remainder);
  auto margin = static_cast<Unsigned>(fraction.margin);
  const auto unit = static_cast<Unsigned>(fraction.unit);
  const auto whole = static_cast<Signed>(unit * 10);
  uint64_t digits = 0;
  int32_t scale = -fraction.exponent - 1;
  bool may_round_down = false;
  bool may_round_up = false;
  for (bool is_first = true; !may_round_down && !may_round_up; is_first = false) {
    digits = digits * 10 + static_cast<uint64_t>(remainder / unit);
    ++scale;
    remainder = remainder % unit * 10;
    margin *= 10;
    const auto reach = static_cast<Signed>(remainder + margin);
    const bool has_wrapped = !is_first && static_cast<Signed>(margin) <= 0;
    may_round_down = has_wrapped || static_cast<Signed>(remainder) < static_cast<Signed>(margin);
    may_round_up = has_wrapped || reach > whole || (sizeof(Signed) > sizeof(int64_t) && reach == whole);
    // The scientific form has at least two digits.
    const int32_t exponent = fraction.exponent - (digits == 0 && !may_round_up ? 1 : 0);
    if (is_first && (exponent < -3 || exponent >= 8)) may_round_down = may_round_up = false;
  }
  const auto past_half = static_cast<Signed>(2 * remainder - static_cast<Unsigned>(whole));
  const bool is_nearer_up = past_half > 0 || (past_half == 0 && digits % 2 == 1);
  return WithoutTrailingZeros(digits + (may_round_up && (!may_round_down || is_nearer_up) ? 1 : 0), scale);
}

// A whole number keeps all the digits that its precision can tell apart, and perhaps one more.
ScaledDecimal WholeDigits(uint64_t number, int32_t unknown_bits) {
  const auto dropped = static_cast<int32_t>(std::max(unknown_bits, 0) * kDigitsPerBit);
  const auto step = static_cast<uint64_t>(kPowersOfTen[dropped]);
  return WithoutTrailingZeros((number + step / 2) / step, -dropped);
}

// Before Java 19: Steele and White's method.
std::optional<ScaledDecimal> OlderDigits(double magnitude, int32_t precision) {
  const int32_t top_bit = std::ilogb(magnitude);
  const double leading = std::scalbn(magnitude, -top_bit);
  auto odd = static_cast<uint64_t>(leading * 0x1p52);
  odd >>= std::countr_zero(odd);
  const int32_t odd_bits = std::bit_width(odd);
  const int32_t low_bit = top_bit - odd_bits + 1;
  if (low_bit >= 0 && top_bit <= 62) return WholeDigits(odd << low_bit, top_bit - precision - 1);

  // Java's estimate of the logarithm, which may be one too high, decides the width of its integers.
  const auto exponent =
      static_cast<int32_t>(std::floor((leading - 1.5) * 0.289529654 + 0.176091259 + top_bit * kDigitsPerBit));
  if (std::abs(exponent) >= kMaxPowerOfFive) return std::nullopt;
  const int32_t top_fives = std::max(-exponent, 0);
  const int32_t unit_fives = std::max(exponent, 0);
  // Half a unit in the last place. Below a power of two the numbers are twice as dense.
  const int32_t margin_bit = top_bit - precision - (odd == 1 ? 1 : 0);
  const int32_t shift = std::min(top_fives + margin_bit, unit_fives);
  const int32_t remainder_twos = top_fives + low_bit - shift;
  const int32_t unit_twos = unit_fives - shift;
  const int32_t bits = std::max(odd_bits + remainder_twos + BitsOfPowerOfFive(top_fives),
                                unit_twos + 1 + BitsOfPowerOfFive(unit_fives + 1));
  if (bits > 120) return std::nullopt;

  const Fraction fraction{odd * kPowersOfFive[top_fives] << remainder_twos, kPowersOfFive[unit_fives] << unit_twos,
                          kPowersOfFive[top_fives] << (top_fives + margin_bit - shift), exponent};
  if (bits < 32) return GenerateDigits<int32_t, uint32_t>(fraction);
  return bits < 64 ? GenerateDigits<int64_t, uint64_t>(fraction) : GenerateDigits<Int128, UInt128>(fraction);
}

template <typename T>
std::optional<ScaledDecimal> DigitsOf(T value) {
  if (value == 0) return ScaledDecimal{0, 0};
  if (!std::isnormal(value)) return std::nullopt;
  std::optional<ScaledDecimal> digits = prints_shortest_digits.load(std::memory_order_relaxed)
                                            ? ShortestDigits(std::abs(value))
                                            : OlderDigits(std::abs(value), std::numeric_limits<T>::digits);
  if (digits && value < 0) digits->unscaled = -digits->unscaled;
  return digits;
}

}  // namespace

void SetJavaPrintsShortestDigits(bool shortest) { prints_shortest_digits = shortest; }
bool JavaPrintsShortestDigits() { return prints_shortest_digits; }

std::optional<ScaledDecimal> JavaDigits(double value) { return DigitsOf(value); }
std::optional<ScaledDecimal> JavaDigits(float value) { return DigitsOf(value); }

}  // namespace stoker
