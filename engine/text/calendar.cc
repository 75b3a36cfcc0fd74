#include "text/calendar.h"

#include <algorithm>
#include <array>
#include <chrono>

namespace stoker {
namespace {

constexpr int32_t kYearsPerCycle = 400;

// std::chrono ends at the year 32767, so what is further out is moved by whole cycles.
constexpr int32_t kMaxChronoYears = 30'000;
constexpr int32_t kMaxChronoDays = 11'000'000;

}  // namespace

CivilDate ToCivil(int64_t date) {
  int64_t cycles = 0;
  if (date < -kMaxChronoDays || date > kMaxChronoDays) [[unlikely]] {
    cycles = date / kDaysPerCycle;
    date %= kDaysPerCycle;
  }
  const std::chrono::year_month_day civil{std::chrono::sys_days{std::chrono::days{date}}};
  return {static_cast<int32_t>(int{civil.year()} + cycles * kYearsPerCycle),
          static_cast<int32_t>(unsigned{civil.month()}), static_cast<int32_t>(unsigned{civil.day()})};
}

int64_t FromCivil(CivilDate date) {
  int64_t cycles = 0;
  if (date.year < -kMaxChronoYears || date.year > kMaxChronoYears) [[unlikely]] {
    cycles = date.year / kYearsPerCycle;
    date.year %= kYearsPerCycle;
  }
  const std::chrono::sys_days day{std::chrono::year{date.year} / date.month / date.day};
  return day.time_since_epoch().count() + cycles * kDaysPerCycle;
}

bool Exists(CivilDate date) {
  return date.month >= 1 && date.month <= 12 && date.day >= 1 && date.day <= DaysInMonth(date.year, date.month);
}

int32_t DaysInMonth(int32_t year, int32_t month) {
  static constexpr std::array<int8_t, 12> kDays = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  return month == 2 && std::chrono::year{year % kYearsPerCycle}.is_leap() ? 29 : kDays[month - 1];
}

int32_t DayOfYear(int64_t date) { return static_cast<int32_t>(date - FromCivil({ToCivil(date).year, 1, 1})) + 1; }

int64_t AddMonths(int64_t date, int32_t months) {
  const CivilDate start = ToCivil(date);
  const int64_t total = int64_t{start.year} * 12 + start.month - 1 + months;
  const auto year = static_cast<int32_t>(FloorDivide(total, 12));
  const auto month = static_cast<int32_t>(FloorModulo(total, 12) + 1);
  return FromCivil({year, month, std::min(start.day, DaysInMonth(year, month))});
}

std::string_view MonthName(int32_t month) {
  static constexpr std::array<std::string_view, 12> kNames = {"January",   "February", "March",    "April",
                                                              "May",       "June",     "July",     "August",
                                                              "September", "October",  "November", "December"};
  return kNames[month - 1];
}

std::string_view WeekdayName(int32_t weekday) {
  static constexpr std::array<std::string_view, 7> kNames = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                                             "Friday", "Saturday", "Sunday"};
  return kNames[weekday];
}

}  // namespace stoker
