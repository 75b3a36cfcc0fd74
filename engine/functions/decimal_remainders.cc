// %, pmod and div on decimals.

#include "functions/builtins.h"
#include "functions/decimal_rows.h"
#include "functions/long_division.h"

namespace stoker {
namespace {

enum class Part : uint8_t { kQuotient, kRemainder, kPositiveRemainder };

// Both operands are brought to the finer of their scales.
struct Alignment {
  int32_t scale;
  UInt128 dividend_factor;
  UInt128 divisor_factor;
};

template <typename Out>
Outcome<Out> DivideWhole(Int128 dividend, Int128 divisor, const Alignment& alignment, Part part, Type type) {
  UInt128 unit = 0;
  const bool unit_overflows = __builtin_mul_overflow(Magnitude(divisor), alignment.divisor_factor, &unit);
  const std::optional<Division> division = unit_overflows
                                               ? Division{0, Magnitude(dividend)}
                                               : DivideProduct(Magnitude(dividend), alignment.dividend_factor, unit);
  if (!division || division->quotient >= Magnitude(kPowersOfTen[kMaxPrecision])) return kAskSpark;
  if constexpr (std::is_same_v<Out, int64_t>) {
    // Spark keeps the low 64 bits in every mode.
    return static_cast<int64_t>((dividend < 0) != (divisor < 0) ? -division->quotient : division->quotient);
  } else {
    const auto remainder = static_cast<Int128>(dividend < 0 ? -division->remainder : division->remainder);
    if (part == Part::kRemainder || remainder >= 0 || divisor < 0) return FitDecimal(remainder, alignment.scale, type);
    if (unit_overflows || static_cast<Int128>(unit) < 0) return kAskSpark;
    return FitDecimal(remainder + static_cast<Int128>(unit), alignment.scale, type);
  }
}

template <typename Out>
auto RowFunction(const Signature& signature, Part part) {
  const Type left = signature.arguments[0];
  const Type right = signature.arguments[1];
  const int32_t scale = std::max(left.scale, right.scale);
  const Alignment alignment{scale, Magnitude(kPowersOfTen[scale - left.scale]),
                            Magnitude(kPowersOfTen[scale - right.scale])};
  return [=, ansi = signature.is_ansi(), type = signature.result](Int128 dividend, Int128 divisor) -> Outcome<Out> {
    if (divisor != 0) return DivideWhole<Out>(dividend, divisor, alignment, part, type);
    if (ansi) return kAskSpark;
    return std::nullopt;
  };
}

Kernel MakeKernel(const Signature& signature, Part part) {
  if (part != Part::kQuotient) {
    return
        [function = RowFunction<Int128>(signature, part)](Invocation& call) { return MapDecimalPair(call, function); };
  }
  return [function = RowFunction<int64_t>(signature, part)](Invocation& call) {
    return MapDecimalPairTo<int64_t>(call, function);
  };
}

FunctionRegistry::Resolver WholeDivision(Part part) {
  return [=](const Signature& signature) -> std::optional<Function> {
    if (!std::ranges::all_of(signature.arguments, &Type::is_decimal)) return std::nullopt;
    // Java refuses a quotient with too many digits, whatever the mode.
    const Type dividend = signature.arguments[0];
    const bool may_be_refused = dividend.precision - dividend.scale + signature.arguments[1].scale > kMaxPrecision;
    return Function{.kernel = MakeKernel(signature, part),
                    .can_fail = signature.is_ansi() || may_be_refused,
                    .order = ArgumentOrder::kLastFirstUntilNull};
  };
}

}  // namespace

void AddDecimalRemainders(FunctionRegistry& registry) {
  registry.Add("IntegralDivide", WholeDivision(Part::kQuotient));
  registry.Add("Remainder", WholeDivision(Part::kRemainder));
  registry.Add("Pmod", WholeDivision(Part::kPositiveRemainder));
}

}  // namespace stoker
