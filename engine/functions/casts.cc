// Casts among numbers, decimals and booleans, and those that change no byte.

#include <charconv>
#include <cmath>
#include <limits>

#include "functions/builtins.h"
#include "functions/decimal_rows.h"
#include "text/numbers.h"

namespace stoker {
namespace {

constexpr int32_t kMaxExactPowerOfTen = 22;

bool IsNumber(Type type) { return type.is_integral() || type.is_floating() || type.kind == TypeKind::kBoolean; }

template <typename To, typename From>
Outcome<To> CastNumber(From value, bool wraps) {
  if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    constexpr auto kLimit = -static_cast<double>(std::numeric_limits<To>::min());
    if (!(value >= -kLimit && value < kLimit - 1)) return kAskSpark;
  } else if constexpr (std::is_integral_v<To>) {
    if (value != static_cast<To>(value) && !wraps) return kAskSpark;
  }
  return static_cast<To>(value);
}

Function NumberToNumber(const Signature& signature) {
  const Type from = signature.arguments[0];
  const Type to = signature.result;
  const Kernel kernel = VisitNumber(from.storage(), [&]<typename From>() {
    if (to.kind == TypeKind::kBoolean) return RowKernel<int8_t, From>([](From value) { return int8_t{value != 0}; });
    return VisitNumber(to.storage(), [&]<typename To>() {
      return RowKernel<To, From>([wraps = signature.is_legacy()](From value) { return CastNumber<To>(value, wraps); });
    });
  });
  const bool narrows = to.is_integral() && (from.is_floating() || from.storage() > to.storage());
  return {kernel, signature.is_ansi() && narrows};
}

// Spark goes through the digits that Java prints. They differ from the value by less than one unit in its last
// place, so away from a tie both round alike.
Outcome<Int128> FloatingToDecimal(double value, Type type) {
  const double scaled = value * static_cast<double>(kPowersOfTen[type.scale]);
  const double rounded = std::round(scaled);
  if (type.scale <= kMaxExactPowerOfTen && 0.5 - std::abs(scaled - rounded) > std::abs(scaled) * 0x1p-50) {
    return FitDecimal(static_cast<int64_t>(rounded), type.scale, type);
  }
  const std::optional<ScaledDecimal> digits = JavaDigits(value);
  if (!digits) return kAskSpark;
  return FitDecimal(digits->unscaled, digits->scale, type);
}

Function NumberToDecimal(const Signature& signature) {
  const Type from = signature.arguments[0];
  const Type to = signature.result;
  bool always_fits = false;
  const Kernel kernel = VisitNumber(from.storage(), [&]<typename From>() -> Kernel {
    always_fits = std::is_integral_v<From> && to.precision - to.scale > std::numeric_limits<From>::digits10;
    return [to](Invocation& call) {
      return MapToDecimal<From>(call, [to](From value) {
        if constexpr (std::is_integral_v<From>) {
          return FitDecimal(value, 0, to);
        } else {
          return FloatingToDecimal(value, to);
        }
      });
    };
  });
  return {kernel, signature.is_ansi() && !always_fits};
}

// The nearest one.
template <typename T>
T DecimalToFloating(Int128 unscaled, int32_t scale) {
  const int32_t exact_powers = std::is_same_v<T, double> ? kMaxExactPowerOfTen : 10;
  if (Magnitude(unscaled) >> std::numeric_limits<T>::digits == 0 && scale <= exact_powers) {
    return static_cast<T>(static_cast<int64_t>(unscaled)) / static_cast<T>(kPowersOfTen[scale]);
  }
  std::array<char, 48> text{};
  char* end = std::to_chars(text.data(), text.data() + 40, unscaled).ptr;
  *end++ = 'e';
  end = std::to_chars(end, text.data() + text.size(), -scale).ptr;
  T value = 0;
  std::from_chars(text.data(), end, value);
  return value;
}

template <typename To>
Function DecimalToNumber(const Signature& signature) {
  const auto kernel = [scale = signature.arguments[0].scale](Invocation& call) {
    return VisitDecimal(call.arguments[0]->storage(), [&]<typename From>() {
      return MapRows<To, From>(call, [scale](Int128 unscaled) -> Outcome<To> {
        if constexpr (std::is_floating_point_v<To>) {
          return DecimalToFloating<To>(unscaled, scale);
        } else {
          const Int128 whole = unscaled / kPowersOfTen[scale];
          if (whole != static_cast<To>(whole)) return kAskSpark;
          return static_cast<To>(whole);
        }
      });
    });
  };
  return {kernel, signature.is_ansi() && std::is_integral_v<To>};
}

std::optional<Function> FromDecimal(const Signature& signature) {
  const Type from = signature.arguments[0];
  const Type to = signature.result;
  if (to.is_decimal()) {
    if (to.scale != from.scale || to.precision < from.precision) return RescaleFunction(signature);
    return Function{[](Invocation& call) { return Vector::Retype(call.arguments[0], call.result); }, false, true};
  }
  if (to.kind == TypeKind::kBoolean) {
    return Function{[](Invocation& call) {
      return VisitDecimal(call.arguments[0]->storage(), [&]<typename T>() {
        return MapRows<int8_t, T>(call, [](T value) { return int8_t{value != 0}; });
      });
    }};
  }
  if (!IsNumber(to)) return std::nullopt;
  return VisitNumber(to.storage(), [&]<typename To>() { return DecimalToNumber<To>(signature); });
}

// Most significant byte first.
Function IntegerToBinary(Type from) {
  return {VisitInteger(from.storage(), []<typename T>() {
    return RowKernel<StringView, T>([](T value) {
      auto bytes = std::bit_cast<std::array<char, sizeof(T)>>(value);
      std::ranges::reverse(bytes);
      return StringView(bytes.data(), bytes.size());
    });
  })};
}

std::optional<Function> ResolveCast(const Signature& signature) {
  const Type from = signature.arguments[0];
  const Type to = signature.result;
  if (from == to || (from.is_string_or_binary() && to.is_string_or_binary())) {
    return Function{[](Invocation& call) { return Vector::Retype(call.arguments[0], call.result); }, false, true};
  }
  if (IsNumber(from) && IsNumber(to)) return NumberToNumber(signature);
  if (IsNumber(from) && to.is_decimal()) return NumberToDecimal(signature);
  if (from.is_decimal()) return FromDecimal(signature);
  if (from.is_integral() && to.kind == TypeKind::kBinary) return IntegerToBinary(from);
  return std::nullopt;
}

}  // namespace

void AddCasts(FunctionRegistry& registry) { registry.Add("Cast", ResolveCast); }

}  // namespace stoker
