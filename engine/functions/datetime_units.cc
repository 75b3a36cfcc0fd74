// Names units of time, and truncates to them.

#include "functions/datetime_units.h"

#include "functions/builtins.h"
#include "functions/datetime_rows.h"
#include "text/text_cursor.h"
#include "text/utf8.h"

namespace stoker {
namespace {

std::optional<DatetimeUnit> TimestampLevelNamed(std::string_view name) {
  if (EqualsInAnyCase(name, "DD")) return UnitNamed("DAY");
  if (EqualsInAnyCase(name, "MM") || EqualsInAnyCase(name, "MON")) return UnitNamed("MONTH");
  if (EqualsInAnyCase(name, "YY") || EqualsInAnyCase(name, "YYYY")) return UnitNamed("YEAR");
  return UnitNamed(name);
}

bool SpansDays(DatetimeUnit unit) { return unit.months != 0 || unit.micros > kMicrosPerDay; }

std::optional<DatetimeUnit> DateLevelNamed(std::string_view name) {
  const std::optional<DatetimeUnit> unit = TimestampLevelNamed(name);
  return unit && SpansDays(*unit) ? unit : std::nullopt;
}

int64_t TruncateDate(int32_t date, DatetimeUnit unit) {
  if (unit.months == 0) return date - WeekdayOf(date);
  const CivilDate civil = ToCivil(date);
  return FromCivil({civil.year, civil.month - (civil.month - 1) % unit.months, 1});
}

int64_t TruncateTimestamp(int64_t micros, DatetimeUnit unit, const TimeZone& zone) {
  const int64_t local = zone.ToLocal(micros);
  if (SpansDays(unit)) return zone.StartOfDay(TruncateDate(DateOf(local), unit));
  return zone.ToInstantFrom(micros, local - FloorModulo(local, unit.micros));
}

std::optional<Function> ResolveTruncDate(const Signature& signature) {
  if (!signature.Takes({TypeKind::kDate, TypeKind::kString})) return std::nullopt;
  const std::optional<std::string_view> spelled = SpelledOut(signature, 1);
  if (spelled && !DateLevelNamed(*spelled)) return std::nullopt;
  const auto kernel = [](Invocation& call) {
    LastMeaning<DateLevelNamed> units;
    return MapRows<int32_t, int32_t, StringView>(call, [&](int32_t date, const StringView& name) -> Outcome<int32_t> {
      const std::optional<DatetimeUnit>& unit = units.Of(name);
      if (!unit) return Invalid<int32_t>(IsAscii(name.view()));
      if (!IsOrdinaryDate(date)) return kAskSpark;
      return static_cast<int32_t>(TruncateDate(date, *unit));
    });
  };
  return Function{kernel, true};
}

std::optional<Function> ResolveTruncTimestamp(const Signature& signature) {
  const TimeZone* zone = ZoneOf(signature);
  if (!signature.Takes({TypeKind::kString, TypeKind::kTimestamp}) || zone == nullptr) return std::nullopt;
  const std::optional<std::string_view> spelled = SpelledOut(signature, 0);
  if (spelled && !TimestampLevelNamed(*spelled)) return std::nullopt;
  const auto kernel = [zone](Invocation& call) {
    LastMeaning<TimestampLevelNamed> units;
    return MapRows<int64_t, StringView, int64_t>(call, [&](const StringView& name, int64_t micros) -> Outcome<int64_t> {
      const std::optional<DatetimeUnit>& unit = units.Of(name);
      if (!unit) return Invalid<int64_t>(IsAscii(name.view()));
      if (!IsOrdinaryTimestamp(micros)) return kAskSpark;
      return TruncateTimestamp(micros, *unit, *zone);
    });
  };
  return Function{kernel, true};
}

}  // namespace

std::optional<DatetimeUnit> UnitNamed(std::string_view name) {
  static constexpr std::array<std::pair<std::string_view, DatetimeUnit>, 10> kUnits = {{
      {"MICROSECOND", {.micros = 1}},
      {"MILLISECOND", {.micros = kMicrosPerMilli}},
      {"SECOND", {.micros = kMicrosPerSecond}},
      {"MINUTE", {.micros = kMicrosPerMinute}},
      {"HOUR", {.micros = kMicrosPerHour}},
      {"DAY", {.micros = kMicrosPerDay}},
      {"WEEK", {.micros = 7 * kMicrosPerDay}},
      {"MONTH", {.months = 1}},
      {"QUARTER", {.months = 3}},
      {"YEAR", {.months = 12}},
  }};
  for (const auto& [known, unit] : kUnits) {
    if (EqualsInAnyCase(name, known)) return unit;
  }
  return std::nullopt;
}

void AddDatetimeUnits(FunctionRegistry& registry) {
  registry.Add("TruncDate", ResolveTruncDate);
  registry.Add("TruncTimestamp", ResolveTruncTimestamp);
}

}  // namespace stoker
