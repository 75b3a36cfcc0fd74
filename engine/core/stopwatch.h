#pragma once

#include <chrono>
#include <cstdint>
#include <utility>

namespace stoker {

class Stopwatch {
 public:
  // Nanoseconds since the last lap, or since the start.
  int64_t Lap() {
    const Clock::time_point now = Clock::now();
    return std::chrono::nanoseconds(now - std::exchange(last_, now)).count();
  }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point last_ = Clock::now();
};

}  // namespace stoker
