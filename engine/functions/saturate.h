#pragma once

#include <cstdint>
#include <limits>

namespace stoker {

// Java's cast of a double to a long.
inline int64_t SaturateToLong(double value) {
  if (value >= 0x1p63) return std::numeric_limits<int64_t>::max();
  if (value <= -0x1p63) return std::numeric_limits<int64_t>::min();
  return value != value ? 0 : static_cast<int64_t>(value);
}

}  // namespace stoker
