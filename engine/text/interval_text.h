#pragma once

#include <span>

#include "text/calendar.h"

// Intervals as casts print and parse them.

namespace stoker {

struct CalendarInterval {
  int32_t months;
  int32_t days;
  int64_t micros;
};

// A field of a year-month interval, which counts months, or of a day-time interval, which counts microseconds.
struct IntervalField {
  std::string_view name;
  int64_t unit;
  // What comes between it and the field before it.
  char separator;
};

// The fields of a type, from Spark's numbers for its first and its last.
using IntervalFields = std::span<const IntervalField>;
IntervalFields YearMonthFields(size_t first, size_t last);
IntervalFields DayTimeFields(size_t first, size_t last);

// These write at most so many bytes, and give the end of what they wrote.
constexpr size_t kMaxIntervalLength = 112;
char* PrintInterval(int64_t value, IntervalFields fields, char* out);
char* PrintInterval(CalendarInterval interval, char* out);

// Only the printed form, or what it has in quotes. Spark accepts more.
std::optional<int64_t> ParseInterval(std::string_view text, IntervalFields fields);

// Only whole numbers with units, as in "1 year -2 days". Spark accepts more.
std::optional<CalendarInterval> ParseCalendarInterval(std::string_view text);

}  // namespace stoker
