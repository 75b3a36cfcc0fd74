// Casts from and to dates, timestamps and times.

#include "functions/builtins.h"
#include "functions/datetime_rows.h"
#include "functions/decimal_rows.h"

namespace stoker {
namespace {

using enum TypeKind;

constexpr int64_t kNanosPerSecond = kMicrosPerSecond * kNanosPerMicro;

// Spark 3.5 goes through a double, which has every microsecond of the years 1834 to 2105.
constexpr int64_t kMaxMicrosOfDouble = kMicrosPerSecond << 32;

bool IsTimestamp(Type type) { return type.kind == kTimestamp || type.kind == kTimestampNtz; }

template <typename Out, typename Parse>
Function Parsing(const Signature& signature, Parse parse) {
  const bool ansi = signature.is_ansi();
  return {RowKernel<Out, StringView>([=](const StringView& text) { return OutcomeOf<Out>(parse(text.view()), !ansi); }),
          ansi};
}

std::optional<Function> FromString(const Signature& signature, const TimeZone& zone) {
  switch (signature.result.kind) {
    case kDate:
      return Parsing<int32_t>(signature, ParseDate);
    case kTime:
      return Parsing<int64_t>(signature, ParseTime);
    case kTimestamp:
      return Parsing<int64_t>(signature, [&zone](std::string_view text) { return ParseTimestamp(text, zone); });
    default:
      return Parsing<int64_t>(signature, [](std::string_view text) { return ParseTimestampNtz(text, true); });
  }
}

// Under the legacy parser policy Spark prints in the Julian calendar, which lacks ten days, and with no sign.
bool PrintsAlikeInBothCalendars(int32_t date) {
  constexpr int32_t kYearOne = -719'162;
  constexpr int32_t kFirstGregorian = -141'427;
  constexpr int32_t kYearTenThousand = 2'932'897;
  return date >= kYearOne && date < kYearTenThousand && (date >= kFirstGregorian || date < kFirstGregorian - 10);
}

Outcome<StringView> DateToString(StringArena& arena, int32_t date) {
  if (!PrintsAlikeInBothCalendars(date)) return kAskSpark;
  std::array<char, kMaxDatetimeLength> text;
  return arena.Copy(std::string_view(text.data(), PrintDate(date, text.data())));
}

Function Failing(Kernel kernel) { return {std::move(kernel), true}; }

std::optional<Function> FromDate(const Signature& signature, const TimeZone& zone) {
  const Type to = signature.result;
  if (to.kind == kString) return Function{RowKernel<StringView, int32_t>(DateToString)};
  if (IsTimestamp(to)) {
    return Failing(RowKernel<int64_t, int32_t>([&zone](int32_t date) -> Outcome<int64_t> {
      if (!IsOrdinaryDate(date)) return kAskSpark;
      return zone.StartOfDay(date);
    }));
  }
  if (!to.is_integral() && !to.is_floating() && !to.is_decimal() && to.kind != kBoolean) return std::nullopt;
  return Function{[](Invocation& call) { return Vector::Constant(Vector::Null(call.pool, call.result), call.rows); }};
}

// For either kind of timestamp.
std::optional<Function> FromLocalTime(const Signature& signature, const TimeZone& zone) {
  if (signature.result.kind == kDate) {
    return Function{RowKernel<int32_t, int64_t>([&zone](int64_t micros) -> Outcome<int32_t> {
      if (!IsOrdinaryTimestamp(micros)) return kAskSpark;
      return DateOf(zone.ToLocal(micros));
    })};
  }
  if (signature.result.kind != kString) return std::nullopt;
  return Function{RowKernel<StringView, int64_t>([&zone](StringArena& arena, int64_t micros) -> Outcome<StringView> {
    if (!IsOrdinaryTimestamp(micros)) return kAskSpark;
    std::array<char, kMaxDatetimeLength> text;
    return arena.Copy(std::string_view(text.data(), PrintTimestamp(zone.ToLocal(micros), text.data())));
  })};
}

template <int64_t (TimeZone::*Convert)(int64_t) const>
Function BetweenTimestamps(const TimeZone& zone) {
  return Failing(RowKernel<int64_t, int64_t>([&zone](int64_t micros) -> Outcome<int64_t> {
    if (!IsOrdinaryTimestamp(micros)) return kAskSpark;
    return (zone.*Convert)(micros);
  }));
}

std::optional<Function> FromTimestamp(const Signature& signature, const TimeZone& zone) {
  const Type to = signature.result;
  if (to.kind == kTimestampNtz) return BetweenTimestamps<&TimeZone::ToLocal>(zone);
  if (to.kind == kBoolean)
    return Function{RowKernel<int8_t, int64_t>([](int64_t micros) { return int8_t{micros != 0}; })};
  if (to.kind == kDouble) {
    return Function{RowKernel<double, int64_t>([](int64_t micros) { return static_cast<double>(micros) / 1e6; })};
  }
  if (to.kind == kFloat) {
    return Function{RowKernel<float, int64_t>(
        [](int64_t micros) { return static_cast<float>(static_cast<double>(micros) / 1e6); })};
  }
  if (to.is_integral()) {
    const auto seconds = [](int64_t micros) { return FloorDivide(micros, kMicrosPerSecond); };
    return Function{InWideNumbers(RowKernel<int64_t, int64_t>(seconds)), signature.is_ansi() && to.kind != kLong};
  }
  if (!to.is_decimal()) return FromLocalTime(signature, zone);
  const auto kernel = [to](Invocation& call) {
    return MapToDecimal<int64_t>(call, [to](int64_t micros) -> Outcome<Int128> {
      if (micros < -kMaxMicrosOfDouble || micros > kMaxMicrosOfDouble) return kAskSpark;
      return FitDecimal(micros, 6, to);
    });
  };
  return MakeFunction(kernel, Raises::kWithAnsi, signature);
}

std::optional<Function> FromTime(const Signature& signature) {
  const Type to = signature.result;
  if (to.kind == kString) {
    return Function{RowKernel<StringView, int64_t>([](StringArena& arena, int64_t nanos) {
      std::array<char, kMaxDatetimeLength> text;
      return arena.Copy(std::string_view(text.data(), PrintTime(nanos, text.data())));
    })};
  }
  if (to.kind == kTime) {
    const auto unit = static_cast<int64_t>(kPowersOfTen[9 - to.precision]);
    return Function{RowKernel<int64_t, int64_t>([unit](int64_t nanos) { return nanos - nanos % unit; })};
  }
  if (to.is_integral()) {
    const auto seconds = [](int64_t nanos) { return nanos / kNanosPerSecond; };
    return MakeFunction(InWideNumbers(RowKernel<int64_t, int64_t>(seconds)), Raises::kWithAnsi, signature);
  }
  if (!to.is_decimal()) return std::nullopt;
  const auto kernel = [to](Invocation& call) {
    return MapToDecimal<int64_t>(call, [to](int64_t nanos) { return FitDecimal(nanos, 9, to); });
  };
  return MakeFunction(kernel, Raises::kWithAnsi, signature);
}

// A number counts seconds, and a boolean microseconds.
std::optional<Function> NumberToTimestamp(const Signature& signature) {
  const Type from = signature.arguments[0];
  if (from.is_integral() || from.kind == kBoolean) {
    const int64_t unit = from.kind == kBoolean ? 1 : kMicrosPerSecond;
    const auto micros = [unit](int64_t count) { return IfFits<int64_t>(Int128{count} * unit); };
    return Function{InWideNumbers(RowKernel<int64_t, int64_t>(micros))};
  }
  if (from.is_floating()) {
    const auto micros = [](double seconds) { return TruncateToLong(seconds * 1e6); };
    return MakeFunction(InWideNumbers(RowKernel<int64_t, double>(micros)), Raises::kWithAnsi, signature);
  }
  if (!from.is_decimal()) return std::nullopt;
  const auto micros = [scale = from.scale](Int128 unscaled) -> Outcome<int64_t> {
    if (scale > 6) return IfFits<int64_t>(unscaled / kPowersOfTen[scale - 6]);
    if (!Rescale(unscaled, scale, 6)) return kAskSpark;
    return IfFits<int64_t>(unscaled);
  };
  return Function{InWideNumbers(RowKernel<int64_t, Int128>(micros))};
}

std::optional<Function> ResolveCast(const Signature& signature) {
  const Type from = signature.arguments[0];
  const Type to = signature.result;
  const auto is_datetime = [](Type type) { return IsTimestamp(type) || type.kind == kDate || type.kind == kTime; };
  if (from == to || (!is_datetime(from) && !is_datetime(to))) return std::nullopt;
  // Spark gives no zone to a cast that needs none.
  const bool needs_zone = (from.kind == kTimestamp && (to.kind == kString || is_datetime(to))) ||
                          (to.kind == kTimestamp && (from.kind == kString || is_datetime(from)));
  const TimeZone* zone = needs_zone ? ZoneOf(signature) : &TimeZone::Utc();
  if (zone == nullptr) return std::nullopt;
  switch (from.kind) {
    case kString:
      return FromString(signature, *zone);
    case kDate:
      return FromDate(signature, *zone);
    case kTimestamp:
      return FromTimestamp(signature, *zone);
    case kTimestampNtz:
      return to.kind == kTimestamp ? BetweenTimestamps<&TimeZone::ToInstant>(*zone) : FromLocalTime(signature, *zone);
    case kTime:
      return FromTime(signature);
    default:
      return to.kind == kTimestamp ? NumberToTimestamp(signature) : std::nullopt;
  }
}

}  // namespace

void AddDatetimeCasts(FunctionRegistry& registry) { registry.Add("Cast", ResolveCast); }

}  // namespace stoker
