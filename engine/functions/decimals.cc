// Arithmetic on decimals: in 64 bits while a whole batch fits, then in 128, with longer intermediate results.
// Spark cuts a product or a quotient off one digit past the last that it can keep, so it rounds as the exact one does.
// Spark 3.3 rounds it to 38 digits first.

#include "expr/binary_loop.h"
#include "functions/builtins.h"
#include "functions/decimal_rows.h"
#include "functions/long_division.h"

namespace stoker {
namespace {

bool TakesDecimals(const Signature& signature) {
  return signature.result.is_decimal() && std::ranges::all_of(signature.arguments, &Type::is_decimal);
}

bool IsNarrow(const Invocation& call) { return std::ranges::none_of(call.arguments, &Vector::is_wide); }

// Spark's result type holds every result unless it was cut down to 38 digits.
bool CanOverflow(const Signature& signature, int32_t exact_precision) {
  return signature.is_ansi() && exact_precision > signature.result.precision;
}

bool RoundsTwice(const Signature& signature) { return signature.Option("roundsTo38Digits") == "true"; }

// For a fraction under a half.
bool IsHalfAt38Digits(const Division& division, UInt128 divisor) {
  const auto digits =
      std::ranges::upper_bound(kPowersOfTen, static_cast<Int128>(division.quotient)) - kPowersOfTen.begin();
  return divisor - 2 * division.remainder <= divisor / kPowersOfTen[kMaxPrecision - digits] && digits < kMaxPrecision;
}

// left * right / divisor, rounded half up, as the unscaled value of `type`.
Outcome<Int128> RoundedRatio(Int128 left, Int128 right, Int128 divisor, Type type, bool rounds_twice) {
  const std::optional<Division> division = DivideProduct(Magnitude(left), Magnitude(right), Magnitude(divisor));
  if (!division || division->quotient >= Magnitude(kPowersOfTen[type.precision])) return kAskSpark;
  const bool rounds_up = division->remainder >= Magnitude(divisor) - division->remainder ||
                         (rounds_twice && IsHalfAt38Digits(*division, Magnitude(divisor)));
  const Int128 size = static_cast<Int128>(division->quotient) + (rounds_up ? 1 : 0);
  return FitDecimal((left ^ right ^ divisor) < 0 ? -size : size, type.scale, type);
}

struct Term {
  Int128 unscaled;
  int32_t scale;
};

// For terms that overflow at their common `scale`: the digits that `type` keeps are summed apart from the others.
Outcome<Int128> AddInParts(std::initializer_list<Term> terms, int32_t scale, Type type) {
  if (type.scale >= scale) return kAskSpark;
  Int128 kept = 0;
  Int128 dropped = 0;
  for (auto [unscaled, own_scale] : terms) {
    const Int128 divisor = kPowersOfTen[std::max(own_scale - type.scale, 0)];
    const Int128 remainder = unscaled % divisor;
    unscaled /= divisor;
    if (own_scale < type.scale && !Rescale(unscaled, own_scale, type.scale)) return kAskSpark;
    if (__builtin_add_overflow(kept, unscaled, &kept) || !FitsPrecision(kept, kMaxPrecision)) return kAskSpark;
    if (__builtin_add_overflow(dropped, remainder * kPowersOfTen[scale - own_scale], &dropped)) return kAskSpark;
  }
  // A tie goes away from zero, so the dropped part must have the sign of the whole sum.
  const Int128 unit = kPowersOfTen[scale - type.scale];
  kept += dropped / unit;
  dropped %= unit;
  if (kept != 0 && (kept < 0) != (dropped < 0)) {
    const int32_t borrowed = kept < 0 ? -1 : 1;
    kept -= borrowed;
    dropped += borrowed * unit;
  }
  return FitDecimal(kept + DivideHalfUp(dropped, unit), type.scale, type);
}

template <int Sign>
std::optional<Function> ResolveAdd(const Signature& signature) {
  if (!TakesDecimals(signature)) return std::nullopt;
  const Type left = signature.arguments[0];
  const Type right = signature.arguments[1];
  const int32_t scale = std::max(left.scale, right.scale);
  const int32_t precision = std::max(left.precision - left.scale, right.precision - right.scale) + scale + 1;
  const Int128 left_factor = kPowersOfTen[scale - left.scale];
  const Int128 right_factor = Sign * kPowersOfTen[scale - right.scale];
  const bool may_stay_narrow = scale == signature.result.scale && FitsInt64(left_factor) && FitsInt64(right_factor);
  const auto add = []<typename T>(T first, T first_factor, T second, T second_factor, T& sum) -> bool {
    const bool first_overflows = __builtin_mul_overflow(first, first_factor, &first);
    const bool second_overflows = __builtin_mul_overflow(second, second_factor, &second);
    return first_overflows | second_overflows | __builtin_add_overflow(first, second, &sum);
  };
  const auto kernel = [=](Invocation& call) {
    const auto add_narrow = [=, first_factor = static_cast<int64_t>(left_factor),
                             second_factor = static_cast<int64_t>(right_factor)](int64_t first, int64_t second,
                                                                                 int64_t& sum) {
      return add(first, first_factor, second, second_factor, sum);
    };
    if (may_stay_narrow && IsNarrow(call)) {
      if (VectorPtr result = TryBinaryLoop<int64_t, int64_t>(call, add_narrow)) return result;
    }
    return MapDecimalPair(call, [=, type = call.result](Int128 first, Int128 second) -> Outcome<Int128> {
      Int128 sum = 0;
      if (!add(first, left_factor, second, right_factor, sum)) return FitDecimal(sum, scale, type);
      return AddInParts({{first, left.scale}, {Sign * second, right.scale}}, scale, type);
    });
  };
  return Function{kernel, CanOverflow(signature, precision)};
}

Outcome<Int128> Multiply(Int128 left, Int128 right, int32_t scale, Type type, bool rounds_twice) {
  const int32_t dropped = scale - type.scale;
  if (dropped > kMaxPrecision) {
    if (rounds_twice) return kAskSpark;
    // No divisor is that large, so the digits go in two steps, of which only the second rounds.
    const std::optional<Division> division =
        DivideProduct(Magnitude(left), Magnitude(right), kPowersOfTen[kMaxPrecision]);
    if (!division) return kAskSpark;
    const auto size = static_cast<Int128>(division->quotient);
    return FitDecimal((left ^ right) < 0 ? -size : size, scale - kMaxPrecision, type);
  }
  if (dropped > 0) return RoundedRatio(left, right, kPowersOfTen[dropped], type, rounds_twice);
  Int128 product = 0;
  if (__builtin_mul_overflow(left, right, &product)) return kAskSpark;
  return FitDecimal(product, scale, type);
}

std::optional<Function> ResolveMultiply(const Signature& signature) {
  if (!TakesDecimals(signature)) return std::nullopt;
  const int32_t scale = signature.arguments[0].scale + signature.arguments[1].scale;
  const auto kernel = [=, rounds_twice = RoundsTwice(signature)](Invocation& call) {
    if (scale == call.result.scale && IsNarrow(call)) {
      const auto multiply = [](int64_t left, int64_t right, int64_t& product) {
        return __builtin_mul_overflow(left, right, &product);
      };
      if (VectorPtr result = TryBinaryLoop<int64_t, int64_t>(call, multiply)) return result;
    }
    return MapDecimalPair(call, [=, type = call.result](Int128 left, Int128 right) {
      return Multiply(left, right, scale, type, rounds_twice);
    });
  };
  return Function{kernel,
                  CanOverflow(signature, signature.arguments[0].precision + signature.arguments[1].precision + 1)};
}

Kernel DivideKernel(const Signature& signature) {
  const Type result = signature.result;
  const int32_t shift = result.scale + signature.arguments[1].scale - signature.arguments[0].scale;
  return [=, ansi = signature.is_ansi(), rounds_twice = RoundsTwice(signature)](Invocation& call) {
    return MapDecimalPair(call, [=](Int128 dividend, Int128 divisor) -> Outcome<Int128> {
      if (divisor == 0 && !ansi) return std::nullopt;
      if (divisor == 0 || !Rescale(dividend, 0, std::max(shift - kMaxPrecision, 0))) return kAskSpark;
      if (shift < 0 && !Rescale(divisor, 0, -shift)) return kAskSpark;
      return RoundedRatio(dividend, kPowersOfTen[std::clamp(shift, 0, kMaxPrecision)], divisor, result, rounds_twice);
    });
  };
}

std::optional<Function> ResolveDivide(const Signature& signature) {
  if (!TakesDecimals(signature)) return std::nullopt;
  return Function{
      .kernel = DivideKernel(signature), .can_fail = signature.is_ansi(), .order = ArgumentOrder::kLastFirstUntilNull};
}

// In the last step of sum and avg, a null sum is one that overflowed.
Function FinishingSum(const Signature& signature, const Kernel& kernel) {
  const auto finish = [=, ansi = signature.is_ansi()](Invocation& call) {
    VectorPtr result = kernel(call);
    if (!ansi || call.arguments[0]->nulls() == nullptr) return result;
    for (int32_t row = 0; row < call.rows; ++row) {
      if (call.arguments[0]->IsNull(row)) call.odd_rows.PushBack(row);
    }
    std::ranges::sort(call.odd_rows);
    return result;
  };
  return {finish, signature.is_ansi()};
}

template <typename Operation>
FunctionRegistry::Resolver SignFunction(Operation operation) {
  return [=](const Signature& signature) -> std::optional<Function> {
    if (!TakesDecimals(signature)) return std::nullopt;
    // Spark rounds the opposite of a decimal with more than 34 digits.
    return Function{[=](Invocation& call) {
                      return MapDecimal(call, [=](Int128 value) -> Outcome<Int128> {
                        const Int128 result = operation(value);
                        if (result != value && !FitsPrecision(value, 34)) return kAskSpark;
                        return result;
                      });
                    },
                    signature.result.precision > 34};
  };
}

}  // namespace

Function RescaleFunction(const Signature& signature) {
  const Type from = signature.arguments[0];
  const Type to = signature.result;
  const bool always_fits = to.precision - to.scale >= from.precision - from.scale + (to.scale < from.scale ? 1 : 0);
  const auto kernel = [=](Invocation& call) {
    return MapDecimal(call, [=](Int128 value) { return FitDecimal(value, from.scale, to); });
  };
  return {kernel, signature.is_ansi() && !always_fits};
}

void AddDecimals(FunctionRegistry& registry) {
  registry.Add("Add", ResolveAdd<1>);
  registry.Add("Subtract", ResolveAdd<-1>);
  registry.Add("Multiply", ResolveMultiply);
  registry.Add("Divide", ResolveDivide);
  registry.Add("UnaryMinus", SignFunction([](Int128 value) { return -value; }));
  registry.Add("Abs", SignFunction([](Int128 value) { return value < 0 ? -value : value; }));
  registry.Add("CheckOverflow", RescaleFunction);
  registry.Add("CheckOverflowInSum",
               [](const Signature& signature) { return FinishingSum(signature, RescaleFunction(signature).kernel); });
  registry.Add("DecimalDivideWithOverflowCheck",
               [](const Signature& signature) { return FinishingSum(signature, DivideKernel(signature)); });
  registry.Add("UnscaledValue", [](const Signature& signature) -> std::optional<Function> {
    if (signature.arguments[0].may_be_wide()) return std::nullopt;
    return Function{[](Invocation& call) { return Vector::Retype(call.arguments[0], call.result); }, false, true};
  });
  registry.Add("MakeDecimal", [](const Signature& signature) {
    const auto kernel = [](Invocation& call) {
      return MapToDecimal<int64_t>(call,
                                   [type = call.result](int64_t value) { return FitDecimal(value, type.scale, type); });
    };
    return Function{kernel, signature.is_ansi()};
  });
}

}  // namespace stoker
