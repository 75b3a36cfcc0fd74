// Casts from and to intervals. As a number, an interval counts units of its last field.

#include "functions/builtins.h"
#include "functions/datetime_rows.h"
#include "functions/decimal_rows.h"

namespace stoker {
namespace {

using enum TypeKind;

bool HasFields(Type type) { return type.kind == kYearMonthInterval || type.kind == kDayTimeInterval; }

IntervalFields FieldsOf(Type type) {
  return (type.kind == kYearMonthInterval ? YearMonthFields : DayTimeFields)(type.precision, type.scale);
}

std::optional<Kernel> FromInterval(Type from, Type to) {
  const IntervalFields fields = FieldsOf(from);
  const int64_t unit = fields.back().unit;
  if (to.kind == kString) {
    return RowKernel<StringView, int64_t>([fields](StringArena& arena, int64_t value) -> Outcome<StringView> {
      if (value == INT64_MIN) return kAskSpark;
      std::array<char, kMaxIntervalLength> text;
      return arena.Copy(std::string_view(text.data(), PrintInterval(value, fields, text.data())));
    });
  }
  if (to.kind == from.kind) {
    const int64_t last = FieldsOf(to).back().unit;
    const int64_t step = last == kMicrosPerSecond ? 1 : last;
    return RowKernel<int64_t, int64_t>([step](int64_t value) { return value - value % step; });
  }
  if (to.is_integral()) return RowKernel<int64_t, int64_t>([unit](int64_t value) { return value / unit; });
  if (!to.is_decimal()) return std::nullopt;
  return [=](Invocation& call) {
    return MapToDecimal<int64_t>(call, [=](int64_t value) {
      return unit == kMicrosPerSecond ? FitDecimal(value, 6, to) : FitDecimal(value / unit, 0, to);
    });
  };
}

std::optional<Kernel> ToInterval(Type from, Type to) {
  const IntervalFields fields = FieldsOf(to);
  const int64_t unit = fields.back().unit;
  if (from.kind == kString) {
    return RowKernel<int64_t, StringView>([fields](const StringView& text) -> Outcome<int64_t> {
      if (const std::optional<int64_t> value = ParseInterval(text.view(), fields)) return *value;
      return kAskSpark;
    });
  }
  if (from.is_integral()) {
    return RowKernel<int64_t, int64_t>([unit](int64_t count) { return IfFits<int64_t>(Int128{count} * unit); });
  }
  if (!from.is_decimal()) return std::nullopt;
  return RowKernel<int64_t, Int128>([unit, scale = from.scale](Int128 unscaled) -> Outcome<int64_t> {
    // Spark's product keeps only so many digits.
    constexpr int32_t kExactDigits = 34;
    if (__builtin_mul_overflow(unscaled, unit, &unscaled) || !FitsPrecision(unscaled, kExactDigits)) return kAskSpark;
    return IfFits<int64_t>(DivideHalfUp(unscaled, kPowersOfTen[scale]));
  });
}

StringView CalendarIntervalToString(StringArena& arena, const StringView& interval) {
  std::array<char, kMaxIntervalLength> text;
  return arena.Copy(std::string_view(text.data(), PrintInterval(LoadInterval(interval), text.data())));
}

Outcome<StringView> StringToCalendarInterval(StringArena& arena, const StringView& text) {
  const std::optional<CalendarInterval> interval = ParseCalendarInterval(text.view());
  if (!interval) return kAskSpark;
  return StoreInterval(arena, *interval);
}

std::optional<Function> ResolveCast(const Signature& signature) {
  const Type from = signature.arguments[0];
  const Type to = signature.result;
  if (from.kind == kCalendarInterval && to.kind == kString) {
    return Function{RowKernel<StringView, StringView>(CalendarIntervalToString)};
  }
  if (from.kind == kString && to.kind == kCalendarInterval) {
    return Function{RowKernel<StringView, StringView>(StringToCalendarInterval)};
  }
  if (from == to || (!HasFields(from) && !HasFields(to))) return std::nullopt;
  std::optional<Kernel> kernel = HasFields(from) ? FromInterval(from, to) : ToInterval(from, to);
  if (!kernel) return std::nullopt;
  // What does not fit or parse raises outside ANSI mode too.
  const bool always_fits = to.kind == kString || to.kind == kLong || to.kind == from.kind;
  return Function{InWideNumbers(*std::move(kernel)), !always_fits && signature.Option("mode") != "TRY"};
}

}  // namespace

void AddIntervalCasts(FunctionRegistry& registry) { registry.Add("Cast", ResolveCast); }

}  // namespace stoker
