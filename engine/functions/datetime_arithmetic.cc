// Adds intervals to dates and timestamps, and measures between them.

#include "functions/builtins.h"
#include "functions/datetime_rows.h"
#include "functions/datetime_units.h"

namespace stoker {
namespace {

using enum TypeKind;

// Months and then days move the calendar and keep the time of day. Microseconds are time that passes.
Outcome<int64_t> Advance(int64_t instant, CalendarInterval interval, const TimeZone& zone) {
  if (!IsOrdinaryTimestamp(instant)) return kAskSpark;
  const auto move_date = [&](auto move) {
    const int64_t local = zone.ToLocal(instant);
    const int64_t date = move(DateOf(local));
    if (!IsOrdinaryDate(date)) return false;
    instant = zone.ToInstantFrom(instant, date * kMicrosPerDay + FloorModulo(local, kMicrosPerDay));
    return true;
  };
  if (interval.months != 0 && !move_date([&](int64_t date) { return AddMonths(date, interval.months); }))
    return kAskSpark;
  if (interval.days != 0 && !move_date([&](int64_t date) { return date + interval.days; })) return kAskSpark;
  return IfFits<int64_t>(Int128{instant} + interval.micros);
}

Kernel AddYearMonth(const TimeZone& zone) {
  return RowKernel<int64_t, int64_t, int32_t>(
      [&zone](int64_t instant, int32_t months) { return Advance(instant, {months, 0, 0}, zone); });
}

Kernel AddDayTime(const TimeZone& zone) {
  return RowKernel<int64_t, int64_t, int64_t>([&zone](int64_t instant, int64_t micros) {
    return Advance(instant, {0, static_cast<int32_t>(micros / kMicrosPerDay), micros % kMicrosPerDay}, zone);
  });
}

Kernel AddCalendarInterval(const TimeZone& zone) {
  return RowKernel<int64_t, int64_t, StringView>(
      [&zone](int64_t instant, const StringView& interval) { return Advance(instant, LoadInterval(interval), zone); });
}

std::optional<Function> ResolveDateAddInterval(const Signature& signature) {
  const TimeZone* zone = ZoneOf(signature);
  if (!signature.Takes({kDate, kCalendarInterval}) || zone == nullptr) return std::nullopt;
  const auto add = [zone, ansi = signature.is_ansi()](int32_t date, const StringView& bytes) -> Outcome<int32_t> {
    const CalendarInterval interval = LoadInterval(bytes);
    if (interval.micros == 0) return IfFits<int32_t>(AddMonths(date, interval.months) + interval.days);
    if (ansi || !IsOrdinaryDate(date)) return kAskSpark;
    const Outcome<int64_t> end = Advance(zone->StartOfDay(date), interval, *zone);
    if (end.state != Outcome<int64_t>::State::kValue || !IsOrdinaryTimestamp(end.value)) return kAskSpark;
    return DateOf(zone->ToLocal(end.value));
  };
  return Function{RowKernel<int32_t, int32_t, StringView>(add), true};
}

// For an expression whose last argument is a timestamp of either kind.
const TimeZone* ZoneOfLast(const Signature& signature) {
  return signature.arguments.back().kind == kTimestampNtz ? &TimeZone::Utc() : ZoneOf(signature);
}

// Spark 3.5, whose count has 32 bits, adds hours in another way.
std::optional<Function> ResolveTimestampAdd(const Signature& signature) {
  if (!signature.Takes({kLong, kTimestamp}) && !signature.Takes({kLong, kTimestampNtz})) return std::nullopt;
  const std::string_view name = signature.Option("unit");
  const std::optional<DatetimeUnit> unit = UnitNamed(name == "DAYOFYEAR" || name == "dayofyear" ? "DAY" : name);
  const TimeZone* zone = ZoneOfLast(signature);
  if (!unit || zone == nullptr) return std::nullopt;
  const CalendarInterval step{unit->months, static_cast<int32_t>(unit->micros / kMicrosPerDay),
                              unit->micros % kMicrosPerDay};
  const auto add = [zone, step](int64_t count, int64_t instant) -> Outcome<int64_t> {
    CalendarInterval interval{};
    if (__builtin_mul_overflow(count, step.months, &interval.months) ||
        __builtin_mul_overflow(count, step.days, &interval.days) ||
        __builtin_mul_overflow(count, step.micros, &interval.micros)) {
      return kAskSpark;
    }
    return Advance(instant, interval, *zone);
  };
  return Function{RowKernel<int64_t, int64_t, int64_t>(add), true};
}

// Between two local times.
int64_t WholeMonths(int64_t start, int64_t end) {
  int32_t end_date = DateOf(end);
  const int64_t time_difference = FloorModulo(end, kMicrosPerDay) - FloorModulo(start, kMicrosPerDay);
  if (end_date > DateOf(start) && time_difference < 0) --end_date;
  if (end_date < DateOf(start) && time_difference > 0) ++end_date;
  const CivilDate from = ToCivil(DateOf(start));
  const CivilDate to = ToCivil(end_date);
  const int64_t months = (to.year - from.year) * 12 + to.month - from.month;
  if (months > 0 && to.day < from.day) return months - 1;
  if (months < 0 && to.day > from.day) return months + 1;
  return months;
}

// By the clock on the wall.
Outcome<int64_t> MicrosBetween(int64_t start, int64_t end, const TimeZone& zone) {
  if (!IsOrdinaryTimestamp(start) || !IsOrdinaryTimestamp(end)) return kAskSpark;
  return IfFits<int64_t>(Int128{zone.ToLocal(end)} - zone.ToLocal(start));
}

std::optional<Function> ResolveTimestampDiff(const Signature& signature) {
  if (!signature.Takes({kTimestamp, kTimestamp})) return std::nullopt;
  const std::optional<DatetimeUnit> unit = UnitNamed(signature.Option("unit"));
  const TimeZone* zone = ZoneOf(signature);
  if (!unit || zone == nullptr) return std::nullopt;
  const auto count = [zone, unit = *unit](int64_t start, int64_t end) -> Outcome<int64_t> {
    const Outcome<int64_t> micros = MicrosBetween(start, end, *zone);
    if (micros.state != Outcome<int64_t>::State::kValue) return micros;
    if (unit.months == 0) return micros.value / unit.micros;
    return WholeMonths(zone->ToLocal(start), zone->ToLocal(end)) / unit.months;
  };
  return Function{RowKernel<int64_t, int64_t, int64_t>(count), unit->micros == 1};
}

std::optional<Function> ResolveSubtractTimestamps(const Signature& signature) {
  if (!signature.Takes({kTimestamp, kTimestamp}) && !signature.Takes({kTimestampNtz, kTimestampNtz}))
    return std::nullopt;
  const TimeZone* zone = ZoneOfLast(signature);
  if (signature.result.kind != kDayTimeInterval || zone == nullptr) return std::nullopt;
  const auto subtract = [zone](int64_t end, int64_t start) { return MicrosBetween(start, end, *zone); };
  return Function{RowKernel<int64_t, int64_t, int64_t>(subtract), true};
}

std::optional<Function> ResolveSubtractDates(const Signature& signature) {
  if (!signature.Takes({kDate, kDate}) || signature.result.kind != kDayTimeInterval) return std::nullopt;
  const auto subtract = [](int32_t end, int32_t start) {
    return IfFits<int64_t>((Int128{end} - start) * kMicrosPerDay);
  };
  return Function{RowKernel<int64_t, int32_t, int32_t>(subtract), true};
}

// Where an instant is in the calendar.
struct MonthPosition {
  MonthPosition(int64_t instant, const TimeZone& zone) {
    const int32_t date = DateOf(zone.ToLocal(instant));
    const CivilDate civil = ToCivil(date);
    month = civil.year * 12 + civil.month;
    day = civil.day;
    is_last_day = day == DaysInMonth(civil.year, civil.month);
    second = day * (kMicrosPerDay / kMicrosPerSecond) + (instant - zone.StartOfDay(date)) / kMicrosPerSecond;
  }

  int32_t month;
  int32_t day;
  bool is_last_day;
  int64_t second;
};

// Every month counts as 31 days.
Kernel MonthsBetween(const TimeZone& zone) {
  return RowKernel<double, int64_t, int64_t, int8_t>(
      [&zone](int64_t end, int64_t start, int8_t rounds) -> Outcome<double> {
        if (!IsOrdinaryTimestamp(start) || !IsOrdinaryTimestamp(end)) return kAskSpark;
        const MonthPosition from(start, zone);
        const MonthPosition to(end, zone);
        const double whole = to.month - from.month;
        if (to.day == from.day || (to.is_last_day && from.is_last_day)) return whole;
        const double months = whole + static_cast<double>(to.second - from.second) / (31 * 86'400);
        return rounds != 0 ? RoundHalfTowardsPositive(months * 1e8) / 1e8 : months;
      });
}

}  // namespace

void AddDatetimeArithmetic(FunctionRegistry& registry) {
  AddInZone(registry, "TimestampAddYMInterval", {kTimestamp, kYearMonthInterval}, Raises::kInAnyMode, AddYearMonth);
  // The second is its name before Spark 4.1.
  for (const char* name : {"TimestampAddInterval", "TimeAdd"}) {
    AddInZone(registry, name, {kTimestamp, kDayTimeInterval}, Raises::kInAnyMode, AddDayTime);
    AddInZone(registry, name, {kTimestamp, kCalendarInterval}, Raises::kInAnyMode, AddCalendarInterval);
  }
  registry.Add("DateAddInterval", ResolveDateAddInterval);
  registry.Add("TimestampAdd", ResolveTimestampAdd);
  registry.Add("TimestampDiff", ResolveTimestampDiff);
  registry.Add("SubtractTimestamps", ResolveSubtractTimestamps);
  registry.Add("SubtractDates", ResolveSubtractDates);
  AddInZone(registry, "MonthsBetween", {kTimestamp, kTimestamp, kBoolean}, Raises::kInAnyMode, MonthsBetween);
}

}  // namespace stoker
