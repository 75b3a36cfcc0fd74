#include "core/simd.h"

#include <cstdlib>

namespace stoker {

bool UseAvx2() {
#ifdef __x86_64__
  static const bool use =
      __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") && std::getenv("STOKER_PORTABLE") == nullptr;
  return use;
#else
  return false;
#endif
}

}  // namespace stoker
