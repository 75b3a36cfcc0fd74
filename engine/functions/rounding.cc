// round, bround, ceil and floor.

#include <charconv>
#include <cmath>

#include "functions/builtins.h"
#include "functions/decimal_rows.h"
#include "functions/saturate.h"
#include "text/numbers.h"

namespace stoker {
namespace {

enum class Rounding : uint8_t { kHalfUp, kHalfEven, kCeiling, kFloor };

// The powers of ten that a double holds exactly.
constexpr std::array<double, 23> kExactPowers = [] {
  std::array<double, 23> powers{};
  for (size_t i = 0; i < powers.size(); ++i) powers[i] = static_cast<double>(kPowersOfTen[i]);
  return powers;
}();

template <typename T>
T DivideRounding(T value, T unit, Rounding rounding) {
  const T quotient = value / unit;
  const T remainder = value - quotient * unit;
  if (rounding == Rounding::kCeiling) return quotient + T{remainder > 0};
  if (rounding == Rounding::kFloor) return quotient - T{remainder < 0};
  const T passed = remainder < 0 ? -remainder : remainder;
  const bool tie_goes_out = (rounding == Rounding::kHalfUp) | ((quotient & 1) != 0);
  const bool goes_out = passed + T{tie_goes_out} > unit - passed;
  return quotient + (value < 0 ? -T{goes_out} : T{goes_out});
}

Int128 DropDigits(Int128 value, int32_t digits, Rounding rounding) {
  if (digits <= kMaxNarrowPrecision && FitsInt64(value)) {
    return DivideRounding(static_cast<int64_t>(value), static_cast<int64_t>(kPowersOfTen[digits]), rounding);
  }
  if (digits <= kMaxPrecision) return DivideRounding(value, kPowersOfTen[digits], rounding);
  // The value is less than a tenth of the unit, so only its sign counts.
  return DivideRounding(int64_t{value > 0} - int64_t{value < 0}, int64_t{10}, rounding);
}

Function RoundDecimal(const Signature& signature, int32_t scale, Rounding rounding) {
  const int32_t dropped = std::max(signature.arguments[0].scale - scale, 0);
  const auto kernel = [=](Invocation& call) {
    if (!call.arguments[0]->is_wide() && scale >= 0 && dropped <= kMaxNarrowPrecision) {
      return MapRows<int64_t, int64_t>(call, [=, unit = static_cast<int64_t>(kPowersOfTen[dropped])](int64_t value) {
        return DivideRounding(value, unit, rounding);
      });
    }
    return MapDecimal(call, [=, type = call.result](Int128 value) {
      return FitDecimal(DropDigits(value, dropped, rounding), std::min<int32_t>(scale, type.scale), type);
    });
  };
  // Rounding to tens can carry into a 39th digit, which raises in every mode.
  return {kernel, scale < 0 && signature.result.precision == kMaxPrecision};
}

Function RoundInteger(const Signature& signature, int32_t scale, Rounding rounding) {
  if (scale >= 0) return {[](Invocation& call) { return call.arguments[0]; }, false, true};
  const Kernel kernel = VisitInteger(signature.result.storage(), [=]<typename T>() {
    return RowKernel<T, T>([=](T value) -> Outcome<T> {
      const Int128 rounded = DropDigits(value, -scale, rounding) * kPowersOfTen[-scale];
      if (rounded != static_cast<T>(rounded)) return kAskSpark;
      return static_cast<T>(rounded);
    });
  });
  return {kernel, signature.is_ansi()};
}

// Spark rounds the digits that Java prints for the value as a double.
template <typename T>
Outcome<T> RoundPrintedDigits(T value, int32_t scale, Rounding rounding) {
  if (!std::isfinite(value) || (scale >= 0 && std::abs(value) >= T{0x1p53})) return value;
  if (value == 0) return T{0};
  const std::optional<ScaledDecimal> digits = JavaDigits(double{value});
  if (!digits) return kAskSpark;
  if (digits->scale <= scale) return value;
  const auto rounded = static_cast<int64_t>(DropDigits(digits->unscaled, digits->scale - scale, rounding));
  std::array<char, kMaxNumberLength> text{};
  char* end = std::to_chars(text.data(), text.data() + text.size() / 2, rounded).ptr;
  *end++ = 'e';
  end = std::to_chars(end, text.data() + text.size(), -scale).ptr;
  T result = 0;
  if (std::from_chars(text.data(), end, result).ec != std::errc()) return kAskSpark;
  return result;
}

bool IsHalfwayBetweenFloats(double value) {
  constexpr int32_t kExtraBits = std::numeric_limits<double>::digits - std::numeric_limits<float>::digits;
  return std::countr_zero(std::bit_cast<uint64_t>(value)) == kExtraBits - 1;
}

// The printed digits are within one unit in the last place of the value, so away from a tie both round alike.
template <typename T>
Outcome<T> RoundFloating(T value, int32_t scale, Rounding rounding) {
  if (std::abs(scale) < std::ssize(kExactPowers)) {
    const double power = kExactPowers[std::abs(scale)];
    const double scaled = scale >= 0 ? value * power : value / power;
    const double whole = std::rint(scaled);
    // A decimal has no negative zero.
    const double result = (scale >= 0 ? whole / power : whole * power) + 0.0;
    const bool is_clear = 0.5 - std::abs(scaled - whole) > std::abs(scaled) * 0x1p-50;
    if (is_clear && (std::is_same_v<T, double> || !IsHalfwayBetweenFloats(result))) return static_cast<T>(result);
  }
  return RoundPrintedDigits(value, scale, rounding);
}

template <typename T>
Function RoundFloatingFunction(int32_t scale, Rounding rounding) {
  return {RowKernel<T, T>([=](T value) { return RoundFloating(value, scale, rounding); })};
}

// Spark's analyzer demands a constant scale.
FunctionRegistry::Resolver RoundToScale(Rounding rounding) {
  return [=](const Signature& signature) -> std::optional<Function> {
    const VectorPtr& literal = signature.literals[1];
    if (literal == nullptr || literal->type() != TypeKind::kInt) return std::nullopt;
    if (literal->IsNull(0)) {
      const auto kernel = [](Invocation& call) {
        return Vector::Constant(Vector::Null(call.pool, call.result), call.rows);
      };
      return Function{.kernel = kernel, .order = ArgumentOrder::kLastFirstUntilNull};
    }
    const int32_t scale = literal->values<int32_t>()[0];
    if (scale < -kMaxPrecision || scale > kMaxPrecision) return std::nullopt;
    const Type type = signature.arguments[0];
    if (type.is_decimal()) return RoundDecimal(signature, scale, rounding);
    if (type.is_integral()) return RoundInteger(signature, scale, rounding);
    if (!type.is_floating() || rounding == Rounding::kCeiling || rounding == Rounding::kFloor) return std::nullopt;
    return type == TypeKind::kFloat ? RoundFloatingFunction<float>(scale, rounding)
                                    : RoundFloatingFunction<double>(scale, rounding);
  };
}

FunctionRegistry::Resolver RoundToWhole(Rounding rounding) {
  return [=](const Signature& signature) -> std::optional<Function> {
    const Type type = signature.arguments[0];
    if (type.is_decimal()) return RoundDecimal(signature, 0, rounding);
    if (type == TypeKind::kLong) return RoundInteger(signature, 0, rounding);
    if (type != TypeKind::kDouble) return std::nullopt;
    const auto whole = [=](double value) {
      return SaturateToLong(rounding == Rounding::kCeiling ? std::ceil(value) : std::floor(value));
    };
    // Only Spark 4.3 and later have a mode here.
    if (signature.Option("mode") != "ANSI") return Function{RowKernel<int64_t, double>(whole)};
    const auto checked = [=](double value) -> Outcome<int64_t> {
      if (std::abs(value) < 0x1p63) return whole(value);
      return kAskSpark;
    };
    return Function{RowKernel<int64_t, double>(checked), true};
  };
}

}  // namespace

void AddRounding(FunctionRegistry& registry) {
  registry.Add("Round", RoundToScale(Rounding::kHalfUp));
  registry.Add("BRound", RoundToScale(Rounding::kHalfEven));
  registry.Add("RoundCeil", RoundToScale(Rounding::kCeiling));
  registry.Add("RoundFloor", RoundToScale(Rounding::kFloor));
  registry.Add("Ceil", RoundToWhole(Rounding::kCeiling));
  registry.Add("Floor", RoundToWhole(Rounding::kFloor));
}

}  // namespace stoker
