// Arithmetic on decimals: in 64 bits while a whole batch fits, then in 128, and beyond that in Spark.

#include "expr/binary_loop.h"
#include "functions/builtins.h"
#include "functions/decimal_rows.h"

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
      if (add(first, left_factor, second, right_factor, sum)) return kAskSpark;
      return FitDecimal(sum, scale, type);
    });
  };
  return Function{kernel, CanOverflow(signature, precision)};
}

std::optional<Function> ResolveMultiply(const Signature& signature) {
  if (!TakesDecimals(signature)) return std::nullopt;
  const int32_t scale = signature.arguments[0].scale + signature.arguments[1].scale;
  const auto kernel = [=](Invocation& call) {
    if (scale == call.result.scale && IsNarrow(call)) {
      const auto multiply = [](int64_t left, int64_t right, int64_t& product) {
        return __builtin_mul_overflow(left, right, &product);
      };
      if (VectorPtr result = TryBinaryLoop<int64_t, int64_t>(call, multiply)) return result;
    }
    return MapDecimalPair(call, [=, type = call.result](Int128 left, Int128 right) -> Outcome<Int128> {
      // Spark rounds a longer product twice.
      Int128 product = 0;
      if (__builtin_mul_overflow(left, right, &product) || !FitsPrecision(product, kMaxPrecision)) return kAskSpark;
      return FitDecimal(product, scale, type);
    });
  };
  return Function{kernel,
                  CanOverflow(signature, signature.arguments[0].precision + signature.arguments[1].precision + 1)};
}

Kernel DivideKernel(const Signature& signature) {
  const Type result = signature.result;
  const int32_t shift = result.scale + signature.arguments[1].scale - signature.arguments[0].scale;
  return [=, ansi = signature.is_ansi()](Invocation& call) {
    return MapDecimalPair(call, [=](Int128 dividend, Int128 divisor) -> Outcome<Int128> {
      if (divisor == 0 && !ansi) return std::nullopt;
      if (divisor == 0 || !(shift >= 0 ? Rescale(dividend, 0, shift) : Rescale(divisor, 0, -shift))) return kAskSpark;
      return FitDecimal(DivideHalfUp(dividend, divisor), result.scale, result);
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
                        if (!FitsPrecision(value, 34)) return kAskSpark;
                        return operation(value);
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
