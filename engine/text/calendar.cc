#include "text/calendar.h"

#include <chrono>

namespace stoker {
namespace {

constexpr int32_t kMaxChronoDays = 11'000'000;

// -1 unless all are digits.
int32_t ParseDigits(std::string_view digits) {
  int32_t value = 0;
  for (const char digit : digits) {
    if (digit < '0' || digit > '9') return -1;
    value = value * 10 + (digit - '0');
  }
  return value;
}

void FormatDigits(int32_t value, int32_t count, char* text) {
  for (int32_t i = count - 1; i >= 0; --i, value /= 10) text[i] = static_cast<char>('0' + value % 10);
}

}  // namespace

std::optional<CivilDate> ToCivil(int32_t date) {
  if (date < -kMaxChronoDays || date > kMaxChronoDays) return std::nullopt;
  const std::chrono::year_month_day civil{std::chrono::sys_days{std::chrono::days{date}}};
  return CivilDate{int{civil.year()}, static_cast<int32_t>(unsigned{civil.month()}),
                   static_cast<int32_t>(unsigned{civil.day()})};
}

std::optional<int32_t> ParseIsoDate(std::string_view text) {
  if (text.size() != kIsoDateLength || text[4] != '-' || text[7] != '-') return std::nullopt;
  const int32_t year = ParseDigits(text.substr(0, 4));
  const int32_t month = ParseDigits(text.substr(5, 2));
  const int32_t day = ParseDigits(text.substr(8, 2));
  if (year < 0 || month < 0 || day < 0) return std::nullopt;
  const std::chrono::year_month_day civil = std::chrono::year{year} / month / day;
  if (!civil.ok()) return std::nullopt;
  return static_cast<int32_t>(std::chrono::sys_days{civil}.time_since_epoch().count());
}

bool FormatIsoDate(int32_t date, char* text) {
  const std::optional<CivilDate> civil = ToCivil(date);
  if (!civil || civil->year < 1 || civil->year > 9999) return false;
  FormatDigits(civil->year, 4, text);
  text[4] = '-';
  FormatDigits(civil->month, 2, text + 5);
  text[7] = '-';
  FormatDigits(civil->day, 2, text + 8);
  return true;
}

}  // namespace stoker
