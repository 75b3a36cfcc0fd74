// Makes intervals, takes them apart, and computes with them. An overflow of one with fields raises in every mode.

#include <cmath>

#include "core/decimal.h"
#include "functions/builtins.h"
#include "functions/datetime_rows.h"

namespace stoker {
namespace {

using enum TypeKind;

// Each step is checked, since Spark raises even if a later one would bring the sum back.
template <typename T>
bool AddProduct(T& sum, int32_t count, int64_t unit) {
  T product = 0;
  return !__builtin_mul_overflow(count, unit, &product) && !__builtin_add_overflow(sum, product, &sum);
}

Outcome<StringView> MakeCalendarInterval(StringArena& arena, int32_t years, int32_t months, int32_t weeks, int32_t days,
                                         int32_t hours, int32_t minutes, int64_t micros) {
  if (!AddProduct(months, years, 12) || !AddProduct(days, weeks, 7) || !AddProduct(micros, hours, kMicrosPerHour) ||
      !AddProduct(micros, minutes, kMicrosPerMinute)) {
    return kAskSpark;
  }
  return StoreInterval(arena, {months, days, micros});
}

Outcome<int64_t> MakeDayTime(int32_t days, int32_t hours, int32_t minutes, int64_t micros) {
  if (!AddProduct(micros, days, kMicrosPerDay) || !AddProduct(micros, hours, kMicrosPerHour) ||
      !AddProduct(micros, minutes, kMicrosPerMinute)) {
    return kAskSpark;
  }
  return micros;
}

Outcome<int32_t> MakeYearMonth(int32_t years, int32_t months) {
  if (!AddProduct(months, years, 12)) return kAskSpark;
  return months;
}

void AddConstructors(FunctionRegistry& registry) {
  registry.Add("MakeInterval", [](const Signature& signature) -> std::optional<Function> {
    if (!signature.Takes({kInt, kInt, kInt, kInt, kInt, kInt, kDecimal}) || !IsMicroseconds(signature.arguments[6])) {
      return std::nullopt;
    }
    return Function{
        RowKernel<StringView, int32_t, int32_t, int32_t, int32_t, int32_t, int32_t, int64_t>(MakeCalendarInterval),
        signature.is_ansi()};
  });
  registry.Add("MakeDTInterval", [](const Signature& signature) -> std::optional<Function> {
    if (!signature.Takes({kInt, kInt, kInt, kDecimal}) || !IsMicroseconds(signature.arguments[3])) return std::nullopt;
    return Function{RowKernel<int64_t, int32_t, int32_t, int32_t, int64_t>(MakeDayTime), true};
  });
  AddTyped(registry, "MakeYMInterval", {kInt, kInt}, Raises::kInAnyMode,
           RowKernel<int32_t, int32_t, int32_t>(MakeYearMonth));
}

// A field is the whole `unit`s of what is left over from the next larger one, `whole`, if there is one.
void AddField(FunctionRegistry& registry, const std::string& field, TypeKind kind, int64_t unit, int64_t whole) {
  const auto extract = [=](int64_t value) { return (whole == 0 ? value : value % whole) / unit; };
  registry.Add("ExtractANSIInterval" + field, {kind}, InWideNumbers(RowKernel<int64_t, int64_t>(extract)));

  const bool is_days = unit == kMicrosPerDay;
  const auto of_calendar = [=](const StringView& bytes) {
    const CalendarInterval interval = LoadInterval(bytes);
    return extract(kind == kYearMonthInterval ? interval.months : interval.micros) + (is_days ? interval.days : 0);
  };
  AddTyped(registry, "ExtractInterval" + field, {kCalendarInterval}, is_days ? Raises::kInAnyMode : Raises::kNever,
           InWideNumbers(RowKernel<int64_t, StringView>(of_calendar)));
}

Outcome<int64_t> RoundToLong(double value) { return TruncateToLong(std::round(value)); }

std::optional<Kernel> Multiplying(Type factor) {
  if (factor.is_floating()) {
    return RowKernel<int64_t, int64_t, double>(
        [](int64_t value, double by) { return RoundToLong(static_cast<double>(value) * by); });
  }
  if (factor.is_integral()) {
    return RowKernel<int64_t, int64_t, int64_t>(
        [](int64_t value, int64_t by) { return IfFits<int64_t>(Int128{value} * by); });
  }
  if (!factor.is_decimal()) return std::nullopt;
  return RowKernel<int64_t, int64_t, Int128>([scale = factor.scale](int64_t value, Int128 by) -> Outcome<int64_t> {
    if (__builtin_mul_overflow(value, by, &by) || !FitsPrecision(by, kMaxPrecision)) return kAskSpark;
    return IfFits<int64_t>(DivideHalfUp(by, kPowersOfTen[scale]));
  });
}

// Within these digits, Spark's quotient of 38 rounds as the exact one does.
Outcome<int64_t> DivideByDecimal(int64_t value, Int128 unscaled, int32_t scale) {
  if (unscaled == 0 || !FitsPrecision(unscaled, kMaxNarrowPrecision) || scale > kMaxNarrowPrecision) return kAskSpark;
  return IfFits<int64_t>(DivideHalfUp(value * kPowersOfTen[scale], unscaled));
}

std::optional<Kernel> Dividing(Type divisor) {
  if (divisor.is_floating()) {
    return RowKernel<int64_t, int64_t, double>(
        [](int64_t value, double by) { return RoundToLong(static_cast<double>(value) / by); });
  }
  if (divisor.is_integral()) {
    return RowKernel<int64_t, int64_t, int64_t>(
        [](int64_t value, int64_t by) { return DivideByDecimal(value, by, 0); });
  }
  if (!divisor.is_decimal()) return std::nullopt;
  return RowKernel<int64_t, int64_t, Int128>(
      [scale = divisor.scale](int64_t value, Int128 by) { return DivideByDecimal(value, by, scale); });
}

FunctionRegistry::Resolver Scaling(TypeKind kind, std::optional<Kernel> (*kernel_for)(Type)) {
  return [=](const Signature& signature) -> std::optional<Function> {
    std::optional<Kernel> kernel = kernel_for(signature.arguments[1]);
    if (signature.arguments[0].kind != kind || !kernel) return std::nullopt;
    return Function{InWideNumbers(*std::move(kernel)), true};
  };
}

Kernel Adding(int64_t sign) {
  return InWideNumbers(RowKernel<int64_t, int64_t, int64_t>(
      [sign](int64_t left, int64_t right) { return IfFits<int64_t>(left + Int128{right} * sign); }));
}

void AddOperators(FunctionRegistry& registry, TypeKind kind) {
  const auto negate = [](int64_t value) { return IfFits<int64_t>(-Int128{value}); };
  const auto magnitude = [](int64_t value) { return IfFits<int64_t>(static_cast<Int128>(Magnitude(value))); };
  const auto sign = [](int64_t value) { return static_cast<double>(std::clamp<int64_t>(value, -1, 1)); };
  AddTyped(registry, "Add", {kind, kind}, Raises::kInAnyMode, Adding(1));
  AddTyped(registry, "Subtract", {kind, kind}, Raises::kInAnyMode, Adding(-1));
  AddTyped(registry, "UnaryMinus", {kind}, Raises::kInAnyMode, InWideNumbers(RowKernel<int64_t, int64_t>(negate)));
  AddTyped(registry, "Abs", {kind}, Raises::kInAnyMode, InWideNumbers(RowKernel<int64_t, int64_t>(magnitude)));
  registry.Add("Signum", {kind}, InWideNumbers(RowKernel<double, int64_t>(sign)));
  registry.Add("IntegralDivide", [kind](const Signature& signature) -> std::optional<Function> {
    if (!signature.Takes({kind, kind})) return std::nullopt;
    const auto divide = [](int64_t dividend, int64_t divisor) -> Outcome<int64_t> {
      if (divisor == 0 || dividend == INT64_MIN || dividend == INT32_MIN) return kAskSpark;
      return dividend / divisor;
    };
    return Function{.kernel = InWideNumbers(RowKernel<int64_t, int64_t, int64_t>(divide)),
                    .can_fail = signature.is_ansi(),
                    .order = ArgumentOrder::kLastFirstUntilNull};
  });
}

Outcome<StringView> Combine(StringArena& arena, CalendarInterval left, CalendarInterval right, int64_t sign) {
  CalendarInterval sum{};
  if (__builtin_add_overflow(left.months, sign * right.months, &sum.months) ||
      __builtin_add_overflow(left.days, sign * right.days, &sum.days) ||
      __builtin_add_overflow(left.micros, sign * Int128{right.micros}, &sum.micros)) {
    return kAskSpark;
  }
  return StoreInterval(arena, sum);
}

Kernel Combining(int64_t sign) {
  return RowKernel<StringView, StringView, StringView>(
      [sign](StringArena& arena, const StringView& left, const StringView& right) {
        return Combine(arena, LoadInterval(left), LoadInterval(right), sign);
      });
}

// The fraction of a day becomes microseconds, and that of a month is dropped.
Kernel ScalingCalendarInterval(bool divides) {
  return RowKernel<StringView, StringView, double>(
      [divides](StringArena& arena, const StringView& bytes, double number) -> Outcome<StringView> {
        const auto scale = [=](int64_t part) {
          return divides ? static_cast<double>(part) / number : static_cast<double>(part) * number;
        };
        const CalendarInterval interval = LoadInterval(bytes);
        const double months = scale(interval.months);
        const double days = scale(interval.days);
        const double micros = scale(interval.micros) + kMicrosPerDay * (days - std::trunc(days));
        if (!(std::abs(months) < 0x1p31 && std::abs(days) < 0x1p31 && std::abs(micros) < 0x1p63)) return kAskSpark;
        return StoreInterval(arena, {static_cast<int32_t>(months), static_cast<int32_t>(days),
                                     static_cast<int64_t>(RoundHalfTowardsPositive(micros))});
      });
}

void AddCalendarOperators(FunctionRegistry& registry) {
  const Kernel negate = RowKernel<StringView, StringView>(
      [](StringArena& arena, const StringView& interval) { return Combine(arena, {}, LoadInterval(interval), -1); });
  AddTyped(registry, "Add", {kCalendarInterval, kCalendarInterval}, Raises::kInAnyMode, Combining(1));
  AddTyped(registry, "Subtract", {kCalendarInterval, kCalendarInterval}, Raises::kInAnyMode, Combining(-1));
  AddTyped(registry, "UnaryMinus", {kCalendarInterval}, Raises::kWithAnsi, negate);
  AddTyped(registry, "MultiplyInterval", {kCalendarInterval, kDouble}, Raises::kWithAnsi,
           ScalingCalendarInterval(false));
  AddTyped(registry, "DivideInterval", {kCalendarInterval, kDouble}, Raises::kWithAnsi, ScalingCalendarInterval(true));
}

}  // namespace

void AddIntervals(FunctionRegistry& registry) {
  AddConstructors(registry);
  AddField(registry, "Years", kYearMonthInterval, 12, 0);
  AddField(registry, "Months", kYearMonthInterval, 1, 12);
  AddField(registry, "Days", kDayTimeInterval, kMicrosPerDay, 0);
  AddField(registry, "Hours", kDayTimeInterval, kMicrosPerHour, kMicrosPerDay);
  AddField(registry, "Minutes", kDayTimeInterval, kMicrosPerMinute, kMicrosPerHour);
  AddField(registry, "Seconds", kDayTimeInterval, 1, kMicrosPerMinute);

  AddOperators(registry, kYearMonthInterval);
  AddOperators(registry, kDayTimeInterval);
  AddCalendarOperators(registry);
  registry.Add("MultiplyYMInterval", Scaling(kYearMonthInterval, Multiplying));
  registry.Add("MultiplyDTInterval", Scaling(kDayTimeInterval, Multiplying));
  registry.Add("DivideYMInterval", Scaling(kYearMonthInterval, Dividing));
  registry.Add("DivideDTInterval", Scaling(kDayTimeInterval, Dividing));
}

}  // namespace stoker
