// Prints and parses timestamps by a pattern.

#include "functions/builtins.h"
#include "functions/datetime_rows.h"
#include "text/datetime_format.h"

namespace stoker {
namespace {

using enum TypeKind;

std::optional<DatetimePrinter> CompilePrinter(std::string_view pattern) {
  return DatetimePrinter::Compile(pattern, DatetimePrinter::Fields::kZoned);
}

// The first argument counts `unit`s from the epoch.
FunctionRegistry::Resolver Printing(TypeKind kind, int64_t unit) {
  return [=](const Signature& signature) -> std::optional<Function> {
    const TimeZone* zone = ZoneOf(signature);
    if (!signature.Takes({kind, kString}) || zone == nullptr) return std::nullopt;
    const std::optional<std::string_view> spelled = SpelledOut(signature, 1);
    if (spelled && !CompilePrinter(*spelled)) return std::nullopt;
    const auto kernel = [=](Invocation& call) {
      LastMeaning<CompilePrinter> printers;
      std::vector<char> text(1);
      return MapRows<StringView, int64_t, StringView>(
          call, [&](StringArena& arena, int64_t count, const StringView& pattern) -> Outcome<StringView> {
            const std::optional<DatetimePrinter>& printer = printers.Of(pattern);
            int64_t micros = 0;
            if (!printer || __builtin_mul_overflow(count, unit, &micros) || !IsOrdinaryTimestamp(micros))
              return kAskSpark;
            if (text.size() < printer->max_length()) text.resize(printer->max_length());
            return arena.Copy(std::string_view(text.data(), printer->PrintInstant(micros, *zone, text.data())));
          });
    };
    return Function{kernel, !spelled};
  };
}

template <int64_t Unit>
std::optional<Function> ResolveParsing(const Signature& signature, const TimeZone& zone) {
  const std::optional<std::string_view> spelled = SpelledOut(signature, 1);
  if (spelled && !DatetimeParser::Compile(*spelled)) return std::nullopt;
  const bool is_local = signature.result.kind == kTimestampNtz;
  const bool invalid_is_null = !signature.is_ansi() && signature.Option("timeParserPolicy") == "CORRECTED";
  const auto kernel = [&zone, is_local, invalid_is_null](Invocation& call) {
    LastMeaning<DatetimeParser::Compile> parsers;
    return MapRows<int64_t, StringView, StringView>(
        call, [&](const StringView& text, const StringView& pattern) -> Outcome<int64_t> {
          const std::optional<DatetimeParser>& parser = parsers.Of(pattern);
          if (!parser) return kAskSpark;
          ParsedDatetime parsed =
              is_local ? parser->ParseTimestampNtz(text.view(), true) : parser->ParseTimestamp(text.view(), zone);
          parsed.value /= Unit;
          return OutcomeOf<int64_t>(parsed, invalid_is_null);
        });
  };
  // A year too large for a timestamp raises in every mode.
  return Function{kernel, true};
}

// The result counts `Unit`s from the epoch. Only a string comes with its pattern.
template <int64_t Unit>
std::optional<Function> ResolveToTimestamp(const Signature& signature) {
  const TimeZone* zone = ZoneOf(signature);
  if (zone == nullptr) return std::nullopt;
  if (signature.Takes({kString, kString})) return ResolveParsing<Unit>(signature, *zone);
  if (signature.Takes({kTimestamp}) || signature.Takes({kTimestampNtz})) {
    return Function{RowKernel<int64_t, int64_t>([](int64_t micros) { return micros / Unit; })};
  }
  if (!signature.Takes({kDate})) return std::nullopt;
  const auto start_of_day = [zone](int32_t date) -> Outcome<int64_t> {
    if (!IsOrdinaryDate(date)) return kAskSpark;
    return zone->StartOfDay(date) / Unit;
  };
  return Function{RowKernel<int64_t, int32_t>(start_of_day), true};
}

}  // namespace

void AddDatetimePatterns(FunctionRegistry& registry) {
  registry.Add("DateFormatClass", Printing(kTimestamp, 1));
  registry.Add("FromUnixTime", Printing(kLong, kMicrosPerSecond));
  registry.Add("GetTimestamp", ResolveToTimestamp<1>);
  registry.Add("UnixTimestamp", ResolveToTimestamp<kMicrosPerSecond>);
  registry.Add("ToUnixTimestamp", ResolveToTimestamp<kMicrosPerSecond>);
}

}  // namespace stoker
