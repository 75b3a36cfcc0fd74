// Functions of the time of day, which Spark has from 4.1.

#include "core/decimal.h"
#include "functions/builtins.h"
#include "functions/datetime_rows.h"
#include "functions/datetime_units.h"
#include "text/datetime_format.h"

namespace stoker {
namespace {

using enum TypeKind;

template <int64_t Unit, int64_t Whole>
Kernel TimeField() {
  return RowKernel<int32_t, int64_t>(
      [](int64_t nanos) { return static_cast<int32_t>(nanos / kNanosPerMicro % Whole / Unit); });
}

int64_t ToPrecision(int64_t micros, int32_t precision) {
  return micros - micros % static_cast<int64_t>(kPowersOfTen[6 - std::clamp(precision, 0, 6)]);
}

std::optional<Function> ResolveMakeTime(const Signature& signature) {
  if (!signature.Takes({kInt, kInt, kDecimal}) || !IsMicroseconds(signature.arguments[2])) return std::nullopt;
  const auto make = [](int32_t hour, int32_t minute, int64_t micros) -> Outcome<int64_t> {
    if (hour < 0 || hour > 23 || minute < 0 || minute > 59 || micros < 0 || micros >= kMicrosPerMinute)
      return kAskSpark;
    return (hour * kMicrosPerHour + minute * kMicrosPerMinute + micros) * kNanosPerMicro;
  };
  return Function{RowKernel<int64_t, int32_t, int32_t, int64_t>(make), true};
}

Outcome<int64_t> AddToTime(int64_t nanos, int32_t /*precision*/, int64_t interval, int8_t /*end_field*/,
                           int32_t result_precision) {
  const Int128 micros = Int128{nanos / kNanosPerMicro} + interval;
  if (micros < 0 || micros >= kMicrosPerDay) return kAskSpark;
  return ToPrecision(static_cast<int64_t>(micros), result_precision) * kNanosPerMicro;
}

// Zero for what is not a unit of the clock.
int64_t NanosPerUnit(std::string_view name) {
  const std::optional<DatetimeUnit> unit = UnitNamed(name);
  return unit && unit->is_of_clock() ? unit->micros * kNanosPerMicro : 0;
}

VectorPtr TimeDiff(Invocation& call) {
  LastMeaning<NanosPerUnit> units;
  return MapRows<int64_t, StringView, int64_t, int64_t>(
      call, [&](const StringView& name, int64_t start, int64_t end) -> Outcome<int64_t> {
        const int64_t unit = units.Of(name);
        if (unit == 0) return kAskSpark;
        return (end - start) / unit;
      });
}

VectorPtr TimeTrunc(Invocation& call) {
  LastMeaning<NanosPerUnit> units;
  return MapRows<int64_t, StringView, int64_t>(call, [&](const StringView& name, int64_t nanos) -> Outcome<int64_t> {
    const int64_t unit = units.Of(name);
    if (unit == 0) return kAskSpark;
    return nanos - nanos % unit;
  });
}

VectorPtr ParseByColumn(Invocation& call) {
  LastMeaning<DatetimeParser::Compile> parsers;
  return MapRows<int64_t, StringView, StringView>(
      call, [&](const StringView& text, const StringView& pattern) -> Outcome<int64_t> {
        const std::optional<DatetimeParser>& parser = parsers.Of(pattern);
        if (!parser) return kAskSpark;
        return OutcomeOf<int64_t>(parser->ParseTime(text.view()), false);
      });
}

std::optional<Function> ResolveToTime(const Signature& signature) {
  if (signature.Takes({kString, kString})) return Function{ParseByColumn, true};
  if (!signature.Takes({kString})) return std::nullopt;
  std::optional<DatetimeParser> parser;
  if (signature.options.contains("fmt")) {
    parser = DatetimeParser::Compile(signature.Option("fmt"));
    if (!parser) return std::nullopt;
  }
  const auto parse = [parser](const StringView& text) {
    return OutcomeOf<int64_t>(parser ? parser->ParseTime(text.view()) : ParseTime(text.view()), false);
  };
  return Function{RowKernel<int64_t, StringView>(parse), true};
}

}  // namespace

void AddTimes(FunctionRegistry& registry) {
  registry.Add("DateTimeUtils.getHoursOfTime", {kTime}, TimeField<kMicrosPerHour, kMicrosPerDay>());
  registry.Add("DateTimeUtils.getMinutesOfTime", {kTime}, TimeField<kMicrosPerMinute, kMicrosPerHour>());
  registry.Add("DateTimeUtils.getSecondsOfTime", {kTime}, TimeField<kMicrosPerSecond, kMicrosPerMinute>());
  registry.Add("DateTimeUtils.getSecondsOfTimeWithFraction", {kTime, kInt},
               RowKernel<int64_t, int64_t, int32_t>([](int64_t nanos, int32_t precision) {
                 return ToPrecision(nanos / kNanosPerMicro % kMicrosPerMinute, precision);
               }));
  registry.Add(
      "DateTimeUtils.subtractTimes", {kTime, kTime},
      RowKernel<int64_t, int64_t, int64_t>([](int64_t end, int64_t start) { return (end - start) / kNanosPerMicro; }));
  AddTyped(registry, "DateTimeUtils.timeAddInterval", {kTime, kInt, kDayTimeInterval, kByte, kInt}, Raises::kInAnyMode,
           RowKernel<int64_t, int64_t, int32_t, int64_t, int8_t, int32_t>(AddToTime));
  AddTyped(registry, "DateTimeUtils.timeDiff", {kString, kTime, kTime}, Raises::kInAnyMode, TimeDiff);
  AddTyped(registry, "DateTimeUtils.timeTrunc", {kString, kTime}, Raises::kInAnyMode, TimeTrunc);
  registry.Add("DateTimeUtils.makeTime", ResolveMakeTime);
  registry.Add("ToTimeParser.parse", ResolveToTime);
}

}  // namespace stoker
