#include "text/datetime_text.h"

#include <algorithm>
#include <cstdlib>

#include "text/text_cursor.h"

namespace stoker {
namespace {

constexpr size_t kMaxDateYearDigits = 7;
constexpr size_t kMaxTimestampYearDigits = 6;
constexpr int64_t kNanosPerSecond = kMicrosPerSecond * kNanosPerMicro;

bool IsBlank(char byte) { return static_cast<uint8_t>(byte) <= ' '; }
bool IsBlankOrDelete(char byte) { return IsBlank(byte) || byte == '\x7f'; }

std::string_view Trimmed(std::string_view text) {
  while (!text.empty() && IsBlankOrDelete(text.front())) text.remove_prefix(1);
  while (!text.empty() && IsBlankOrDelete(text.back())) text.remove_suffix(1);
  return text;
}

// The text may end after the year or the month.
std::optional<int64_t> TakeDate(TextCursor& text, size_t max_year_digits) {
  CivilDate date{0, 1, 1};
  const int32_t sign = text.TakeSign();
  if (!text.TakeNumber(4, max_year_digits, date.year)) return std::nullopt;
  date.year *= sign;
  for (int32_t* field : {&date.month, &date.day}) {
    if (!text.at_end() && !(text.Skip('-') && text.TakeNumber(1, 2, *field))) return std::nullopt;
  }
  if (!Exists(date)) return std::nullopt;
  return FromCivil(date);
}

// In microseconds. The text may end after the hour or the minute.
std::optional<int64_t> TakeTime(TextCursor& text) {
  int64_t hour = 0;
  int64_t minute = 0;
  int64_t second = 0;
  if (!text.TakeNumber(1, 2, hour)) return std::nullopt;
  for (int64_t* field : {&minute, &second}) {
    if (!text.at_end() && !(text.Skip(':') && text.TakeNumber(1, 2, *field))) return std::nullopt;
  }
  if (hour > 23 || minute > 59 || second > 59) return std::nullopt;
  const int64_t fraction = text.Skip('.') ? text.TakeFraction(SIZE_MAX, 6) : 0;
  return hour * kMicrosPerHour + minute * kMicrosPerMinute + second * kMicrosPerSecond + fraction;
}

const TimeZone* ZoneAfterTime(std::string_view name) {
  while (!name.empty() && IsBlank(name.front())) name.remove_prefix(1);
  // No zone's name starts otherwise, and asking the host about one is slow.
  const bool may_be_zone = name.starts_with('+') || name.starts_with('-') || (!name.empty() && name.front() >= 'A');
  return may_be_zone ? TimeZone::Find(name) : nullptr;
}

// Sets `zone` if the text names one.
ParsedDatetime ParseLocal(std::string_view whole, const TimeZone*& zone) {
  TextCursor text(Trimmed(whole));
  const std::optional<int64_t> date = TakeDate(text, kMaxTimestampYearDigits);
  if (!date) return ParsedDatetime::Invalid();
  std::optional<int64_t> time = 0;
  if (!text.at_end()) time = text.Skip(' ') || text.Skip('T') ? TakeTime(text) : std::nullopt;
  if (!time) return ParsedDatetime::Invalid();
  if (!text.at_end()) {
    zone = ZoneAfterTime(text.rest());
    if (zone == nullptr) return ParsedDatetime::Invalid();
  }
  if (!IsOrdinaryDate(*date)) return ParsedDatetime::Unknown();
  return {*date * kMicrosPerDay + *time};
}

// If a text has no date, it is the time in it.
std::optional<std::string_view> BareTime(std::string_view whole) {
  if (whole.starts_with('T')) return Trimmed(whole).substr(1);
  const std::string_view text = Trimmed(whole);
  if (text.substr(0, 3).find(':') == std::string_view::npos) return std::nullopt;
  return text;
}

char* PrintPair(int64_t number, char* out) {
  out[0] = static_cast<char>('0' + static_cast<uint32_t>(number) / 10);
  out[1] = static_cast<char>('0' + static_cast<uint32_t>(number) % 10);
  return out + 2;
}

}  // namespace

ParsedDatetime ParseDate(std::string_view whole) {
  TextCursor text(Trimmed(whole));
  const std::optional<int64_t> date = TakeDate(text, kMaxDateYearDigits);
  if (!date || *date != static_cast<int32_t>(*date)) return ParsedDatetime::Invalid();
  if (!text.at_end() && !text.Skip(' ') && !text.Skip('T')) return ParsedDatetime::Invalid();
  return {*date};
}

ParsedDatetime ParseTimestamp(std::string_view text, const TimeZone& zone) {
  const TimeZone* actual_zone = &zone;
  const ParsedDatetime local = ParseLocal(text, actual_zone);
  if (local.has_value()) return {actual_zone->ToInstant(local.value)};
  // A time alone is on the day that the query runs.
  return BareTime(text) ? ParsedDatetime::Unknown() : local;
}

ParsedDatetime ParseTimestampNtz(std::string_view text, bool allows_zone) {
  const TimeZone* zone = nullptr;
  const ParsedDatetime local = ParseLocal(text, zone);
  return zone != nullptr && !allows_zone ? ParsedDatetime::Invalid() : local;
}

ParsedDatetime ParseTime(std::string_view whole) {
  const std::optional<std::string_view> bare = BareTime(whole);
  if (!bare) return ParsedDatetime::Invalid();
  TextCursor text(*bare);
  const std::optional<int64_t> time = TakeTime(text);
  // What is left may be AM or PM.
  if (!time || !text.at_end()) return ParsedDatetime::Unknown();
  return {*time * kNanosPerMicro};
}

char* PrintDate(int32_t date, char* out) {
  const CivilDate civil = ToCivil(date);
  if (civil.year < 0) *out++ = '-';
  if (civil.year > 9999) *out++ = '+';
  out = PrintPadded(std::abs(civil.year), 4, out);
  *out++ = '-';
  out = PrintPair(civil.month, out);
  *out++ = '-';
  return PrintPair(civil.day, out);
}

char* PrintTimestamp(int64_t local_micros, char* out) {
  out = PrintDate(DateOf(local_micros), out);
  *out++ = ' ';
  return PrintTime(FloorModulo(local_micros, kMicrosPerDay) * kNanosPerMicro, out);
}

char* PrintTime(int64_t nanos, char* out) {
  const int64_t seconds = nanos / kNanosPerSecond;
  out = PrintPair(seconds / 3600, out);
  *out++ = ':';
  out = PrintPair(seconds / 60 % 60, out);
  *out++ = ':';
  out = PrintPair(seconds % 60, out);
  return PrintFraction(nanos % kNanosPerSecond, out);
}

char* PrintPadded(uint64_t number, int32_t width, char* out) {
  if (width == 2 && number < 100) return PrintPair(static_cast<int64_t>(number), out);
  if (width == 4 && number < 10'000) {
    return PrintPair(static_cast<int64_t>(number % 100), PrintPair(static_cast<int64_t>(number / 100), out));
  }
  int32_t digits = 1;
  for (uint64_t rest = number; rest >= 10; rest /= 10) ++digits;
  char* const end = out + std::max(digits, width);
  for (char* digit = end; digit != out; number /= 10) *--digit = static_cast<char>('0' + number % 10);
  return end;
}

char* PrintFraction(int64_t nanos, char* out) {
  if (nanos == 0) return out;
  *out++ = '.';
  out = PrintPadded(nanos, 9, out);
  while (out[-1] == '0') --out;
  return out;
}

}  // namespace stoker
