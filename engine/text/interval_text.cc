#include "text/interval_text.h"

#include <algorithm>
#include <array>

#include "text/datetime_text.h"
#include "text/text_cursor.h"

namespace stoker {
namespace {

constexpr std::array<IntervalField, 2> kYearMonthFields = {{{"YEAR", 12, ' '}, {"MONTH", 1, '-'}}};
constexpr std::array<IntervalField, 4> kDayTimeFields = {{{"DAY", kMicrosPerDay, ' '},
                                                          {"HOUR", kMicrosPerHour, ' '},
                                                          {"MINUTE", kMicrosPerMinute, ':'},
                                                          {"SECOND", kMicrosPerSecond, ':'}}};

constexpr std::string_view kOpening = "INTERVAL '";

// Too few to overflow in any unit.
constexpr size_t kMaxLeadingDigits = 8;

char* Put(std::string_view text, char* out) { return std::ranges::copy(text, out).out; }

bool IsOfClock(const IntervalField& field) { return field.unit >= kMicrosPerSecond && field.unit < kMicrosPerDay; }

// The magnitude, after a minus if there is one.
uint64_t PutSign(int64_t value, char*& out) {
  if (value < 0) *out++ = '-';
  return value < 0 ? -static_cast<uint64_t>(value) : value;
}

char* PutCount(int64_t count, std::string_view unit, char* out) {
  if (count == 0) return out;
  const uint64_t magnitude = PutSign(count, out);
  return Put(unit, PrintPadded(magnitude, 1, out));
}

bool SkipClosing(TextCursor& text, IntervalFields fields) {
  if (!text.Skip("' ") || !text.Skip(fields.front().name)) return false;
  return fields.size() == 1 || (text.Skip(" TO ") && text.Skip(fields.back().name));
}

std::optional<CalendarInterval> TakeUnit(TextCursor& text) {
  static constexpr std::array<std::pair<std::string_view, CalendarInterval>, 9> kUnits = {{
      {"year", {12, 0, 0}},
      {"month", {1, 0, 0}},
      {"week", {0, 7, 0}},
      {"day", {0, 1, 0}},
      {"hour", {0, 0, kMicrosPerHour}},
      {"minute", {0, 0, kMicrosPerMinute}},
      {"second", {0, 0, kMicrosPerSecond}},
      {"millisecond", {0, 0, kMicrosPerMilli}},
      {"microsecond", {0, 0, 1}},
  }};
  for (const auto& [name, unit] : kUnits) {
    if (!text.SkipInAnyCase(name)) continue;
    text.SkipInAnyCase("s");
    return unit;
  }
  return std::nullopt;
}

}  // namespace

IntervalFields YearMonthFields(size_t first, size_t last) { return {&kYearMonthFields[first], last - first + 1}; }
IntervalFields DayTimeFields(size_t first, size_t last) { return {&kDayTimeFields[first], last - first + 1}; }

char* PrintInterval(int64_t value, IntervalFields fields, char* out) {
  out = Put(kOpening, out);
  uint64_t rest = PutSign(value, out);
  for (const IntervalField& field : fields) {
    if (&field != &fields.front()) *out++ = field.separator;
    out = PrintPadded(rest / field.unit, IsOfClock(field) ? 2 : 1, out);
    rest %= field.unit;
  }
  if (fields.back().unit == kMicrosPerSecond) out = PrintFraction(static_cast<int64_t>(rest) * kNanosPerMicro, out);
  out = Put(fields.front().name, Put("' ", out));
  return fields.size() == 1 ? out : Put(fields.back().name, Put(" TO ", out));
}

char* PrintInterval(CalendarInterval interval, char* out) {
  if (interval.months == 0 && interval.days == 0 && interval.micros == 0) return Put("0 seconds", out);
  out = PutCount(interval.months / 12, " years ", out);
  out = PutCount(interval.months % 12, " months ", out);
  out = PutCount(interval.days, " days ", out);
  out = PutCount(interval.micros / kMicrosPerHour, " hours ", out);
  out = PutCount(interval.micros % kMicrosPerHour / kMicrosPerMinute, " minutes ", out);
  const uint64_t micros = PutSign(interval.micros % kMicrosPerMinute, out);
  if (micros == 0) return out - 1;
  out = PrintPadded(micros / kMicrosPerSecond, 1, out);
  return Put(" seconds", PrintFraction(static_cast<int64_t>(micros % kMicrosPerSecond) * kNanosPerMicro, out));
}

std::optional<int64_t> ParseInterval(std::string_view whole, IntervalFields fields) {
  TextCursor text(whole);
  const bool is_quoted = text.Skip(kOpening);
  const int32_t sign = text.TakeSign();
  int64_t count = 0;
  if (!text.TakeNumber(1, kMaxLeadingDigits, count)) return std::nullopt;
  int64_t value = count * fields.front().unit;
  for (size_t i = 1; i < fields.size(); ++i) {
    if (!text.Skip(fields[i].separator) || !text.TakeNumber(1, 2, count)) return std::nullopt;
    if (count * fields[i].unit >= fields[i - 1].unit) return std::nullopt;
    value += count * fields[i].unit;
  }
  if (fields.back().unit == kMicrosPerSecond && text.Skip('.')) {
    // Spark loses the sign of "-0.5" seconds.
    if (text.CountDigits(1) == 0 || (sign < 0 && value == 0)) return std::nullopt;
    value += text.TakeFraction(6, 6);
  }
  if ((is_quoted && !SkipClosing(text, fields)) || !text.at_end()) return std::nullopt;
  return sign * value;
}

std::optional<CalendarInterval> ParseCalendarInterval(std::string_view whole) {
  TextCursor text(whole);
  text.SkipInAnyCase("interval ");
  CalendarInterval total{};
  do {
    const int32_t sign = text.TakeSign();
    int32_t count = 0;
    if (!text.TakeNumber(1, kMaxLeadingDigits, count) || !text.Skip(' ')) return std::nullopt;
    const std::optional<CalendarInterval> unit = TakeUnit(text);
    if (!unit || __builtin_add_overflow(total.months, sign * count * unit->months, &total.months) ||
        __builtin_add_overflow(total.days, sign * count * unit->days, &total.days) ||
        __builtin_add_overflow(total.micros, sign * count * unit->micros, &total.micros)) {
      return std::nullopt;
    }
  } while (text.Skip(' '));
  if (!text.at_end()) return std::nullopt;
  return total;
}

}  // namespace stoker
