#pragma once

#include <chrono>

namespace stoker {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::seconds;

inline int64_t SecondsSince(Clock::time_point start) {
  return std::chrono::duration_cast<Seconds>(Clock::now() - start).count();
}

}  // namespace stoker
