#include "core/selection.h"

#include <array>

#include "core/error.h"
#include "core/simd.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace stoker {
namespace {

#ifdef __x86_64__
// For each 8-bit mask, the positions of its set bits, a byte each.
constexpr std::array<uint64_t, 256> kSetBits = [] {
  std::array<uint64_t, 256> table{};
  for (uint32_t mask = 0; mask < 256; ++mask) {
    int32_t count = 0;
    for (uint64_t bit = 0; bit < 8; ++bit) {
      if ((mask >> bit & 1) != 0) table[mask] |= bit << (8 * count++);
    }
  }
  return table;
}();

STOKER_AVX2 int32_t FindFlagsAvx2(const uint8_t* flags, int32_t size, bool wanted, int32_t* rows) {
  int32_t count = 0;
  for (int32_t first = 0; first < size; first += 32) {
    const __m256i bytes = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(flags + first));
    const auto zeros = static_cast<uint32_t>(_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_setzero_si256())));
    uint32_t mask = _bzhi_u32(wanted ? ~zeros : zeros, std::min(size - first, 32));
    for (int32_t part = 0; part < 4; ++part, mask >>= 8) {
      const __m256i offsets = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(static_cast<int64_t>(kSetBits[mask & 0xFF])));
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(rows + count),
                          _mm256_add_epi32(offsets, _mm256_set1_epi32(first + 8 * part)));
      count += std::popcount(mask & 0xFF);
    }
  }
  return count;
}
#endif

Selection FindFlags(MemoryPool& pool, const uint8_t* flags, int32_t size, bool wanted) {
#ifdef __x86_64__
  if (UseAvx2()) {
    SelectionBuilder builder(pool, size);
    const int32_t count = FindFlagsAvx2(flags, size, wanted, builder.rows());
    return count == size ? Selection::All(size) : builder.Finish(count);
  }
#endif
  return SelectIf(pool, size, [=](int32_t i) { return (flags[i] != 0) == wanted; });
}

}  // namespace

Selection Selection::Zeros(int32_t size) {
  static std::array<int32_t, kMaxBatchRows> zeros;  // Not const, so that it takes no room in the library.
  Check(size <= kMaxBatchRows, "a constant vector is too long");
  return {nullptr, zeros.data(), size};
}

Selection Selection::Where(MemoryPool& pool, const void* flags, int32_t size) {
  return FindFlags(pool, static_cast<const uint8_t*>(flags), size, true);
}

Selection Selection::WhereNot(MemoryPool& pool, const void* flags, int32_t size) {
  return FindFlags(pool, static_cast<const uint8_t*>(flags), size, false);
}

Selection Selection::Pick(MemoryPool& pool, const Selection& positions) const {
  if (is_all()) return positions;
  if (positions.is_all()) return Slice(0, positions.size());
  SelectionBuilder builder(pool, positions.size());
  int32_t* __restrict picked = builder.rows();
  const int32_t* indices = positions.rows();
  for (int32_t i = 0, size = positions.size(); i < size; ++i) picked[i] = rows_[indices[i]];
  return builder.Finish(positions.size());
}

}  // namespace stoker
