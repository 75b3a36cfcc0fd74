#pragma once

#include <bit>
#include <cstring>
#include <string_view>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace stoker {

// As string_view::find, for a text inside a Buffer: it reads up to 15 bytes past the end.
inline size_t FindPadded(std::string_view text, std::string_view needle, size_t from = 0) {
#ifdef __SSE2__
  if (needle.empty()) return from;
  const __m128i first = _mm_set1_epi8(needle.front());
  const __m128i last = _mm_set1_epi8(needle.back());
  const auto equal_at = [&](size_t position, __m128i byte) {
    return _mm_cmpeq_epi8(_mm_loadu_si128(reinterpret_cast<const __m128i*>(text.data() + position)), byte);
  };
  for (; from + needle.size() <= text.size(); from += 16) {
    auto candidates = static_cast<unsigned>(
        _mm_movemask_epi8(_mm_and_si128(equal_at(from, first), equal_at(from + needle.size() - 1, last))));
    for (; candidates != 0; candidates &= candidates - 1) {
      const size_t position = from + std::countr_zero(candidates);
      if (position + needle.size() > text.size()) return std::string_view::npos;
      if (std::memcmp(text.data() + position, needle.data(), needle.size()) == 0) return position;
    }
  }
  return std::string_view::npos;
#else
  return text.find(needle, from);
#endif
}

}  // namespace stoker
