#include "text/numbers.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "core/decimal.h"

namespace stoker {
namespace {

constexpr int32_t kMaxExponent = 9999;

// The decimal digits of a number's magnitude.
class Digits {
 public:
  explicit Digits(Int128 number) {
    const UInt128 magnitude = Magnitude(number);
    const char* end = magnitude <= UINT64_MAX
                          ? std::to_chars(text_.begin(), text_.end(), static_cast<uint64_t>(magnitude)).ptr
                          : std::to_chars(text_.begin(), text_.end(), magnitude).ptr;
    size_ = static_cast<int32_t>(end - text_.data());
  }

  int32_t size() const { return size_; }

  // With the point `scale` digits from the end, and no point unless that is above 0.
  char* WritePlain(int32_t scale, char* text) const {
    const int32_t whole = size_ - scale;
    if (scale <= 0) return std::fill_n(std::copy_n(text_.data(), size_, text), -scale, '0');
    text = whole > 0 ? std::copy_n(text_.data(), whole, text) : std::fill_n(text, 1, '0');
    *text++ = '.';
    text = std::fill_n(text, std::max(-whole, 0), '0');
    return std::copy(text_.data() + std::max(whole, 0), text_.data() + size_, text);
  }

 private:
  std::array<char, 40> text_{};
  int32_t size_;
};

char* Append(std::string_view part, char* text) { return std::ranges::copy(part, text).out; }

char* AppendExponent(int32_t exponent, char* text) {
  *text++ = 'E';
  return std::to_chars(text, text + 4, exponent).ptr;
}

template <typename T>
char* Format(T value, char* text) {
  if (std::isnan(value)) return Append("NaN", text);
  if (std::signbit(value)) *text++ = '-';
  if (std::isinf(value)) return Append("Infinity", text);
  const std::optional<ScaledDecimal> number = JavaDigits(value);
  if (!number) return nullptr;
  const Digits digits(number->unscaled);
  const int32_t exponent = digits.size() - 1 - number->scale;
  const bool is_plain = exponent >= -3 && exponent < 7;
  const int32_t scale = is_plain ? number->scale : digits.size() - 1;
  text = digits.WritePlain(scale, text);
  if (scale <= 0) text = Append(".0", text);
  return is_plain ? text : AppendExponent(exponent, text);
}

bool IsDigit(char letter) { return letter >= '0' && letter <= '9'; }

// Removes a sign, and says whether it was a minus.
bool TakeSign(std::string_view& text) {
  const bool is_negative = text.starts_with('-');
  if (is_negative || text.starts_with('+')) text.remove_prefix(1);
  return is_negative;
}

template <typename T>
std::optional<T> ParseFloating(std::string_view text) {
  const bool is_negative = TakeSign(text);
  if (text.empty() || (!IsDigit(text[0]) && text[0] != '.')) return std::nullopt;
  T value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return is_negative ? -value : value;
}

std::optional<int32_t> ParseExponent(std::string_view text) {
  const bool is_negative = TakeSign(text);
  uint32_t exponent = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), exponent);
  if (error != std::errc() || end != text.end() || exponent > kMaxExponent) return std::nullopt;
  return static_cast<int32_t>(exponent) * (is_negative ? -1 : 1);
}

}  // namespace

char* FormatFloating(double value, char* text) { return Format(value, text); }
char* FormatFloating(float value, char* text) { return Format(value, text); }

char* FormatPlainDecimal(Int128 unscaled, int32_t scale, char* text) {
  if (unscaled < 0) *text++ = '-';
  return Digits(unscaled).WritePlain(scale, text);
}

char* FormatDecimal(Int128 unscaled, int32_t scale, char* text) {
  if (unscaled < 0) *text++ = '-';
  const Digits digits(unscaled);
  const int32_t exponent = digits.size() - 1 - scale;
  if (exponent >= -6) return digits.WritePlain(scale, text);
  return AppendExponent(exponent, digits.WritePlain(digits.size() - 1, text));
}

std::optional<double> ParseDouble(std::string_view text) { return ParseFloating<double>(text); }
std::optional<float> ParseFloat(std::string_view text) { return ParseFloating<float>(text); }

std::optional<ScaledDecimal> ParseDecimal(std::string_view text) {
  const bool is_negative = TakeSign(text);
  ScaledDecimal number{0, 0};
  bool has_digits = false;
  bool has_point = false;
  for (; !text.empty() && text[0] != 'e' && text[0] != 'E'; text.remove_prefix(1)) {
    if (text[0] == '.' && !std::exchange(has_point, true)) continue;
    if (!IsDigit(text[0]) || number.unscaled >= kPowersOfTen[kMaxPrecision - 1]) return std::nullopt;
    number.unscaled = number.unscaled * 10 + (text[0] - '0');
    number.scale += has_point ? 1 : 0;
    has_digits = true;
  }
  const std::optional<int32_t> exponent = text.empty() ? 0 : ParseExponent(text.substr(1));
  if (!has_digits || !exponent) return std::nullopt;
  return ScaledDecimal{is_negative ? -number.unscaled : number.unscaled, number.scale - *exponent};
}

}  // namespace stoker
