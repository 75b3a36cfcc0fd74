#pragma once

namespace stoker {

// True when the CPU has AVX2 and BMI2, unless the environment variable STOKER_PORTABLE is set.
bool UseAvx2();

#ifdef __x86_64__
#define STOKER_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))

template <typename Loop>
[[gnu::flatten]] STOKER_AVX2 auto RunWithAvx2(Loop loop) {
  return loop();
}
#endif

// Compiles the loop once for each instruction set and runs the best. Capture by value, or it will not vectorize.
template <typename Loop>
auto Vectorized(Loop loop) {
#ifdef __x86_64__
  if (UseAvx2()) return RunWithAvx2(loop);
#endif
  return loop();
}

}  // namespace stoker
