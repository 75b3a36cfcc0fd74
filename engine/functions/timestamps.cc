// Makes timestamps, takes them apart, and moves them between zones.

#include <cstdlib>

#include "core/decimal.h"
#include "functions/builtins.h"
#include "functions/datetime_rows.h"

namespace stoker {
namespace {

using enum TypeKind;

// Beyond it, Spark's count of microseconds wraps around.
constexpr int64_t kMaxSecondsArgument = 2000 * kMicrosPerSecond;

template <typename Out, int64_t Unit, int64_t Whole>
Kernel ClockField(const TimeZone& zone) {
  return RowKernel<Out, int64_t>([&zone](int64_t micros) -> Outcome<Out> {
    if (!IsOrdinaryTimestamp(micros)) return kAskSpark;
    return static_cast<Out>(FloorModulo(zone.ToLocal(micros), Whole) / Unit);
  });
}

template <int64_t Unit>
Kernel CountSinceEpoch() {
  return RowKernel<int64_t, int64_t>([](int64_t micros) { return FloorDivide(micros, Unit); });
}

Kernel FromCount(int64_t unit) {
  return InWideNumbers(
      RowKernel<int64_t, int64_t>([unit](int64_t count) { return IfFits<int64_t>(Int128{count} * unit); }));
}

std::optional<Function> ResolveFromFractionalSeconds(const Signature& signature) {
  const Type type = signature.arguments[0];
  if (type.is_floating()) {
    return Function{
        InWideNumbers(RowKernel<int64_t, double>([](double seconds) { return TruncateToLong(seconds * 1e6); }))};
  }
  if (!type.is_decimal()) return std::nullopt;
  const auto exact_micros = [scale = type.scale](Int128 unscaled) -> Outcome<int64_t> {
    if (scale > 6 && unscaled % kPowersOfTen[scale - 6] != 0) return kAskSpark;
    if (!Rescale(unscaled, scale, 6)) return kAskSpark;
    return IfFits<int64_t>(unscaled);
  };
  return Function{InWideNumbers(RowKernel<int64_t, Int128>(exact_micros)), true};
}

template <int64_t (TimeZone::*Convert)(int64_t) const>
std::optional<Function> ResolveUtcShift(const Signature& signature) {
  if (!signature.Takes({kTimestamp, kString})) return std::nullopt;
  const std::optional<std::string_view> spelled = SpelledOut(signature, 1);
  if (spelled && TimeZone::Find(*spelled) == nullptr) return std::nullopt;
  const auto kernel = [](Invocation& call) {
    LastMeaning<TimeZone::Find> zones;
    return MapRows<int64_t, int64_t, StringView>(call, [&](int64_t micros, const StringView& name) -> Outcome<int64_t> {
      const TimeZone* zone = zones.Of(name);
      if (zone == nullptr || !IsOrdinaryTimestamp(micros)) return kAskSpark;
      return (zone->*Convert)(micros);
    });
  };
  return Function{kernel, true};
}

VectorPtr ConvertTimezone(Invocation& call) {
  LastMeaning<TimeZone::Find> sources;
  LastMeaning<TimeZone::Find> targets;
  return MapRows<int64_t, StringView, StringView, int64_t>(
      call, [&](const StringView& source_name, const StringView& target_name, int64_t local) -> Outcome<int64_t> {
        const TimeZone* source = sources.Of(source_name);
        const TimeZone* target = targets.Of(target_name);
        if (source == nullptr || target == nullptr || !IsOrdinaryTimestamp(local)) return kAskSpark;
        return target->ToLocal(source->ToInstant(local));
      });
}

// The second 60 stands for the next minute.
Outcome<int64_t> MakeTimestamp(CivilDate civil, int32_t hour, int32_t minute, int64_t micros, const TimeZone& zone,
                               bool ansi) {
  const bool is_within_leap_second = micros > kMicrosPerMinute && micros < kMicrosPerMinute + kMicrosPerSecond;
  if (is_within_leap_second || std::abs(micros) > kMaxSecondsArgument) return kAskSpark;
  const bool is_time =
      hour >= 0 && hour < 24 && minute >= 0 && minute < 60 && micros >= 0 && micros <= kMicrosPerMinute;
  if (!is_time || !Exists(civil)) return Invalid<int64_t>(!ansi);
  const int64_t date = FromCivil(civil);
  if (!IsOrdinaryDate(date)) return kAskSpark;
  return zone.ToInstant(date * kMicrosPerDay + hour * kMicrosPerHour + minute * kMicrosPerMinute + micros);
}

std::optional<Function> ResolveMakeTimestamp(const Signature& signature) {
  const bool names_zone = signature.Takes({kInt, kInt, kInt, kInt, kInt, kDecimal, kString});
  if (!names_zone && !signature.Takes({kInt, kInt, kInt, kInt, kInt, kDecimal})) return std::nullopt;
  const bool is_local = signature.result.kind == kTimestampNtz;
  const TimeZone* zone = is_local ? &TimeZone::Utc() : ZoneOf(signature);
  if (!IsMicroseconds(signature.arguments[5]) || zone == nullptr || (names_zone && is_local)) return std::nullopt;
  const bool ansi = signature.is_ansi();
  if (!names_zone) {
    const auto make = [=](int32_t year, int32_t month, int32_t day, int32_t hour, int32_t minute, int64_t micros) {
      return MakeTimestamp({year, month, day}, hour, minute, micros, *zone, ansi);
    };
    return Function{RowKernel<int64_t, int32_t, int32_t, int32_t, int32_t, int32_t, int64_t>(make), true};
  }
  const auto kernel = [ansi](Invocation& call) {
    LastMeaning<TimeZone::Find> zones;
    return MapRows<int64_t, int32_t, int32_t, int32_t, int32_t, int32_t, int64_t, StringView>(
        call,
        [&](int32_t year, int32_t month, int32_t day, int32_t hour, int32_t minute, int64_t micros,
            const StringView& name) -> Outcome<int64_t> {
          const TimeZone* named = zones.Of(name);
          if (named == nullptr) return kAskSpark;
          return MakeTimestamp({year, month, day}, hour, minute, micros, *named, ansi);
        });
  };
  return Function{kernel, true};
}

Outcome<int64_t> Combine(int32_t date, int64_t nanos, const TimeZone* zone) {
  if (zone == nullptr || !IsOrdinaryDate(date)) return kAskSpark;
  return zone->ToInstant(date * kMicrosPerDay + nanos / kNanosPerMicro);
}

VectorPtr CombineInZone(Invocation& call) {
  LastMeaning<TimeZone::Find> zones;
  return MapRows<int64_t, int32_t, int64_t, StringView>(
      call, [&](int32_t date, int64_t nanos, const StringView& name) { return Combine(date, nanos, zones.Of(name)); });
}

void AddEpochConversions(FunctionRegistry& registry) {
  registry.Add("UnixSeconds", {kTimestamp}, CountSinceEpoch<kMicrosPerSecond>());
  registry.Add("UnixMillis", {kTimestamp}, CountSinceEpoch<kMicrosPerMilli>());
  registry.Add("UnixMicros", {kTimestamp}, Reinterpret);
  for (const TypeKind integer : {kByte, kShort, kInt, kLong}) {
    const Raises raises = integer == kLong ? Raises::kInAnyMode : Raises::kNever;
    AddTyped(registry, "SecondsToTimestamp", {integer}, raises, FromCount(kMicrosPerSecond));
    AddTyped(registry, "MillisToTimestamp", {integer}, raises, FromCount(kMicrosPerMilli));
    registry.Add("MicrosToTimestamp", {integer}, integer == kLong ? Reinterpret : FromCount(1));
  }
  registry.Add("SecondsToTimestamp", ResolveFromFractionalSeconds);
  for (const TypeKind kind : {kLong, kTimestamp, kTimestampNtz}) {
    registry.Add("PreciseTimestampConversion", {kind}, Reinterpret);
  }
}

}  // namespace

void AddTimestamps(FunctionRegistry& registry) {
  AddInZone(registry, "Hour", {kTimestamp}, Raises::kNever, ClockField<int32_t, kMicrosPerHour, kMicrosPerDay>);
  AddInZone(registry, "Minute", {kTimestamp}, Raises::kNever, ClockField<int32_t, kMicrosPerMinute, kMicrosPerHour>);
  AddInZone(registry, "Second", {kTimestamp}, Raises::kNever, ClockField<int32_t, kMicrosPerSecond, kMicrosPerMinute>);
  AddInZone(registry, "SecondWithFraction", {kTimestamp}, Raises::kNever, ClockField<int64_t, 1, kMicrosPerMinute>);
  AddEpochConversions(registry);

  registry.Add("FromUTCTimestamp", ResolveUtcShift<&TimeZone::ToLocal>);
  registry.Add("ToUTCTimestamp", ResolveUtcShift<&TimeZone::ToInstant>);
  AddTyped(registry, "ConvertTimezone", {kString, kString, kTimestampNtz}, Raises::kInAnyMode, ConvertTimezone);

  // The node has the second name from Spark 4 on.
  registry.Add("MakeTimestamp", ResolveMakeTimestamp);
  registry.Add("make_timestamp", ResolveMakeTimestamp);
  AddTyped(registry, "DateTimeUtils.makeTimestamp", {kDate, kTime, kString}, Raises::kInAnyMode, CombineInZone);
  AddTyped(registry, "DateTimeUtils.makeTimestampNTZ", {kDate, kTime}, Raises::kInAnyMode,
           RowKernel<int64_t, int32_t, int64_t>(
               [](int32_t date, int64_t nanos) { return Combine(date, nanos, &TimeZone::Utc()); }));
}

}  // namespace stoker
