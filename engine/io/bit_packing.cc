#include "io/bit_packing.h"

#include <array>

#include "core/simd.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace stoker {
namespace {

#ifdef __x86_64__
// Up to this width a value and its offset within a byte fit in a 32-bit lane.
constexpr int32_t kMaxLaneWidth = 25;

// How to spread a group of 8 values over 8 lanes. The upper four are loaded from byte width / 2.
struct LanePlan {
  std::array<uint8_t, 32> bytes;
  std::array<uint32_t, 8> shifts;
};

constexpr std::array<LanePlan, kMaxLaneWidth + 1> kLanePlans = [] {
  std::array<LanePlan, kMaxLaneWidth + 1> plans{};
  for (int32_t width = 0; width <= kMaxLaneWidth; ++width) {
    for (int32_t lane = 0; lane < 8; ++lane) {
      const int32_t bit = lane * width - (lane < 4 ? 0 : width / 2 * 8);
      plans[width].shifts[lane] = bit % 8;
      for (int32_t byte = 0; byte < 4; ++byte) plans[width].bytes[lane * 4 + byte] = bit / 8 + byte;
    }
  }
  return plans;
}();

STOKER_AVX2 void Unpack32Avx2(const uint8_t* packed, int32_t width, int32_t count, uint32_t* values) {
  const __m256i bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(kLanePlans[width].bytes.data()));
  const __m256i shifts = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(kLanePlans[width].shifts.data()));
  const __m256i mask = _mm256_set1_epi32((1 << width) - 1);
  for (int32_t i = 0; i < count; i += 8, packed += width) {
    const __m256i group = _mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(packed + width / 2),
                                              reinterpret_cast<const __m128i*>(packed));
    const __m256i lanes = _mm256_srlv_epi32(_mm256_shuffle_epi8(group, bytes), shifts);
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(values + i), _mm256_and_si256(lanes, mask));
  }
}
#endif

}  // namespace

void Unpack32(const uint8_t* packed, int32_t width, int32_t count, uint32_t* values) {
#ifdef __x86_64__
  if (width <= kMaxLaneWidth && UseAvx2()) {
    Unpack32Avx2(packed, width, count, values);
    return;
  }
#endif
  for (int32_t i = 0; i < count; ++i) values[i] = static_cast<uint32_t>(UnpackOne(packed, width, i));
}

}  // namespace stoker
