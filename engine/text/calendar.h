#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

// The proleptic Gregorian calendar. A date is a count of days from 1970-01-01.

namespace stoker {

constexpr int64_t kNanosPerMicro = 1000;
constexpr int64_t kMicrosPerMilli = 1000;
constexpr int64_t kMicrosPerSecond = 1'000'000;
constexpr int64_t kMicrosPerMinute = 60 * kMicrosPerSecond;
constexpr int64_t kMicrosPerHour = 60 * kMicrosPerMinute;
constexpr int64_t kMicrosPerDay = 24 * kMicrosPerHour;

// After these 400 years, dates and weekdays repeat.
constexpr int64_t kDaysPerCycle = 146'097;

struct CivilDate {
  int32_t year;
  int32_t month;
  int32_t day;
};

constexpr int64_t FloorDivide(int64_t dividend, int64_t positive_divisor) {
  return dividend / positive_divisor - (dividend % positive_divisor < 0 ? 1 : 0);
}

constexpr int64_t FloorModulo(int64_t dividend, int64_t positive_divisor) {
  const int64_t remainder = dividend % positive_divisor;
  return remainder < 0 ? remainder + positive_divisor : remainder;
}

// Within 285,000 years of 1970, where a zone's offset or a few years can be added with no overflow.
// What takes a timestamp in this folder requires that.
constexpr int64_t kMaxOrdinaryMicros = 9'000'000'000'000'000'000;
constexpr bool IsOrdinaryTimestamp(int64_t micros) {
  return micros >= -kMaxOrdinaryMicros && micros <= kMaxOrdinaryMicros;
}
constexpr bool IsOrdinaryDate(int64_t date) {
  return date >= -kMaxOrdinaryMicros / kMicrosPerDay && date < kMaxOrdinaryMicros / kMicrosPerDay;
}

constexpr int32_t DateOf(int64_t local_micros) {
  return static_cast<int32_t>(FloorDivide(local_micros, kMicrosPerDay));
}

// Monday is 0.
constexpr int32_t WeekdayOf(int64_t date) { return static_cast<int32_t>(FloorModulo(date + 3, 7)); }

CivilDate ToCivil(int64_t date);
int64_t FromCivil(CivilDate date);
bool Exists(CivilDate date);
int32_t DaysInMonth(int32_t year, int32_t month);

// From 1.
int32_t DayOfYear(int64_t date);

// A day that the month lacks becomes its last.
int64_t AddMonths(int64_t date, int32_t months);

// In English. The first three letters are the short name.
std::string_view MonthName(int32_t month);
std::string_view WeekdayName(int32_t weekday);

}  // namespace stoker
