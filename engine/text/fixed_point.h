#pragma once

#include <string>

#include "text/numbers.h"

// Numbers with a given count of decimal places, as Java's DecimalFormat and Formatter print them in the US locale.

namespace stoker {

struct FixedPointLayout {
  int32_t min_whole_digits = 1;
  // Digits between commas, or 0 for no commas.
  int32_t group_size = 0;
  int32_t min_places = 0;
  int32_t max_places = 0;

  // For a pattern of DecimalFormat that has only digits, commas and a point.
  static std::optional<FixedPointLayout> Compile(std::string_view pattern);
};

// Where a number goes that lies halfway between two results.
enum class TieBreak : uint8_t { kTowardZero, kToEven, kAwayFromZero };

bool IsHalfway(ScaledDecimal number, int32_t places);

// Appends the rounded number without its sign.
void AppendFixedPoint(std::string& target, ScaledDecimal number, const FixedPointLayout& layout, TieBreak tie_break);

}  // namespace stoker
