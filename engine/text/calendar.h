#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

// The proleptic Gregorian calendar. A date is a count of days from 1970-01-01.

namespace stoker {

constexpr int64_t kMicrosPerDay = 86'400'000'000;
constexpr size_t kIsoDateLength = 10;

struct CivilDate {
  int32_t year;
  int32_t month;
  int32_t day;
};

constexpr int64_t FloorDivide(int64_t dividend, int64_t positive_divisor) {
  return dividend / positive_divisor - (dividend % positive_divisor < 0 ? 1 : 0);
}

// Empty beyond the years that std::chrono covers, -32767 to 32767.
std::optional<CivilDate> ToCivil(int32_t date);

// Only the form yyyy-MM-dd.
std::optional<int32_t> ParseIsoDate(std::string_view text);

// Writes kIsoDateLength characters. False for a year that does not have four digits.
bool FormatIsoDate(int32_t date, char* text);

}  // namespace stoker
