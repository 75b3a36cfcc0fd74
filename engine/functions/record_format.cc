#include "functions/record_format.h"

#include <charconv>

#include "core/decimal.h"
#include "text/numbers.h"

namespace stoker {
namespace {

using enum TypeKind;

struct PatternOption {
  TypeKind kind;
  const char* name;
  DatetimePrinter::Fields fields;
};

constexpr std::array kPatternOptions = {
    PatternOption{kDate, "dateFormat", DatetimePrinter::Fields::kDate},
    PatternOption{kTimestamp, "timestampFormat", DatetimePrinter::Fields::kZoned},
    PatternOption{kTimestampNtz, "timestampNTZFormat", DatetimePrinter::Fields::kLocal},
};

// The planner names a zone only for a call that has dates or timestamps.
const TimeZone* ZoneOf(const Signature& signature) {
  const std::string_view name = signature.Option("timeZoneId");
  return name.empty() ? &TimeZone::Utc() : TimeZone::Find(name);
}

NamedType Named(Type type, std::string_view name, const Signature& signature, int32_t& next_field) {
  NamedType named{type, std::string(name), {}};
  if (!type.is_nested()) return named;
  for (const Type child : type.children()) {
    const std::string_view child_name =
        type.kind == kStruct ? signature.Option("field" + std::to_string(next_field++)) : "";
    named.children.push_back(Named(child, child_name, signature, next_field));
  }
  return named;
}

template <typename T>
bool AppendFloating(T value, std::string& out) {
  std::array<char, kMaxNumberLength> text;
  const char* end = FormatFloating(value, text.data());
  if (end != nullptr) out.append(text.data(), end - text.data());
  return end != nullptr;
}

}  // namespace

NamedType WithFieldNames(Type type, const Signature& signature) {
  int32_t next_field = 0;
  return Named(type, "", signature, next_field);
}

bool HasPlainLeaves(Type type) {
  return type.is_nested() ? std::ranges::all_of(type.children(), HasPlainLeaves) : type.kind <= kBinary;
}

Conversion ConvertInteger(int64_t value, ColumnBuilder& column) {
  const bool fits = VisitInteger(column.type().storage(), [&]<typename T>() { return std::in_range<T>(value); });
  if (fits) column.AppendInteger(value);
  return fits ? Conversion::kDone : Conversion::kMismatch;
}

Conversion ConvertDecimal(std::string_view text, ColumnBuilder& column) {
  std::optional<ScaledDecimal> decimal = ParseDecimal(text);
  if (!decimal || !Rescale(decimal->unscaled, decimal->scale, column.type().scale)) return Conversion::kOdd;
  if (!FitsPrecision(decimal->unscaled, column.type().precision)) return Conversion::kMismatch;
  column.AppendInteger(decimal->unscaled);
  return Conversion::kDone;
}

std::optional<DatetimeReading> DatetimeReading::From(const Signature& signature) {
  DatetimeReading reading;
  reading.zone_ = ZoneOf(signature);
  if (reading.zone_ == nullptr) return std::nullopt;
  for (const PatternOption& option : kPatternOptions) {
    if (!signature.options.contains(option.name)) continue;
    std::optional<DatetimeParser> parser = DatetimeParser::Compile(signature.Option(option.name));
    if (!parser) return std::nullopt;
    reading.parsers_.emplace(option.kind, *std::move(parser));
  }
  return reading;
}

// Spark tries its older parsers on what the first one rejects.
Conversion DatetimeReading::Convert(std::string_view text, ColumnBuilder& column) const {
  const ParsedDatetime parsed = text.empty() ? ParsedDatetime::Unknown() : Parse(text, column.type().kind);
  if (parsed.has_value()) column.AppendInteger(parsed.value);
  return parsed.has_value() ? Conversion::kDone : Conversion::kOdd;
}

ParsedDatetime DatetimeReading::Parse(std::string_view text, TypeKind kind) const {
  const auto found = parsers_.find(kind);
  if (found == parsers_.end()) {
    if (kind == kDate) return ParseDate(text);
    return kind == kTimestamp ? ParseTimestamp(text, *zone_) : ParseTimestampNtz(text, false);
  }
  const DatetimeParser& parser = found->second;
  if (kind == kDate) return parser.ParseDate(text);
  return kind == kTimestamp ? parser.ParseTimestamp(text, *zone_) : parser.ParseTimestampNtz(text, false);
}

std::optional<ScalarPrinting> ScalarPrinting::From(const Signature& signature) {
  ScalarPrinting printing;
  printing.zone_ = ZoneOf(signature);
  if (printing.zone_ == nullptr) return std::nullopt;
  for (const PatternOption& option : kPatternOptions) {
    if (!signature.options.contains(option.name)) continue;
    std::optional<DatetimePrinter> printer = DatetimePrinter::Compile(signature.Option(option.name), option.fields);
    if (!printer) return std::nullopt;
    printing.printers_.emplace(option.kind, *std::move(printer));
  }
  return printing;
}

bool ScalarPrinting::PrintFloating(float value, std::string& out) { return AppendFloating(value, out); }
bool ScalarPrinting::PrintFloating(double value, std::string& out) { return AppendFloating(value, out); }

void ScalarPrinting::PrintExact(Int128 value, Type type, std::string& out) const {
  if (type.kind == kBoolean) {
    out += value != 0 ? "true" : "false";
  } else if (IsDatetime(type)) {
    PrintDatetime(static_cast<int64_t>(value), type.kind, out);
  } else {
    std::array<char, kMaxNumberLength> text;
    const char* end = type.is_decimal() ? FormatDecimal(value, type.scale, text.data())
                                        : std::to_chars(text.begin(), text.end(), static_cast<int64_t>(value)).ptr;
    out.append(text.data(), end - text.data());
  }
}

void ScalarPrinting::PrintDatetime(int64_t value, TypeKind kind, std::string& out) const {
  const DatetimePrinter& printer = printers_.at(kind);
  const size_t start = out.size();
  out.resize(start + printer.max_length());
  const char* end = kind == kDate
                        ? printer.PrintDate(static_cast<int32_t>(value), &out[start])
                        : printer.PrintInstant(value, kind == kTimestamp ? *zone_ : TimeZone::Utc(), &out[start]);
  out.resize(end - out.data());
}

}  // namespace stoker
