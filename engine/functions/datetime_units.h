#pragma once

#include "text/calendar.h"

namespace stoker {

// A second, a week, a quarter. One of its measures is zero.
struct DatetimeUnit {
  int64_t micros = 0;
  int32_t months = 0;

  bool is_of_clock() const { return months == 0 && micros < kMicrosPerDay; }
};

// By its full name in the singular, in any case.
std::optional<DatetimeUnit> UnitNamed(std::string_view name);

}  // namespace stoker
