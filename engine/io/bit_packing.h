#pragma once

#include "core/bytes.h"

// Integers of `width` bits, least significant first, as Parquet packs them.
// Both directions rely on the padding of a Buffer, at the source and at the target.

namespace stoker {

constexpr int64_t PackedBytes(int64_t count, int32_t width) { return (count * width + 7) / 8; }

inline uint64_t UnpackOne(const uint8_t* packed, int32_t width, int64_t index) {
  const int64_t bit = index * width;
  if (width <= 56) return Load<uint64_t>(packed + (bit >> 3)) >> (bit & 7) & ((uint64_t{1} << width) - 1);
  return static_cast<uint64_t>(Load<UInt128>(packed + (bit >> 3)) >> (bit & 7)) & (~uint64_t{0} >> (64 - width));
}

// Widths up to 32. Writes whole groups of 8.
void Unpack32(const uint8_t* packed, int32_t width, int32_t count, uint32_t* values);

// Packs each value less `base`, and returns the end of what it wrote.
template <typename T>
uint8_t* Pack(const T* values, int32_t count, int64_t base, int32_t width, uint8_t* packed) {
  if (width == 0) return packed;
  const auto offset_of = [=](int32_t i) { return static_cast<uint64_t>(values[i]) - static_cast<uint64_t>(base); };
  uint8_t* next = packed;
  uint64_t pending = 0;
  int32_t pending_bits = 0;
  const auto append = [&](uint64_t bits, int32_t length) {  // At most 56 bits.
    pending |= bits << pending_bits;
    Store(next, pending);
    pending_bits += length;
    next += pending_bits >> 3;
    pending >>= pending_bits & ~7;
    pending_bits &= 7;
  };
  int32_t i = 0;
  if (width <= 28) {
    for (; i + 1 < count; i += 2) append(offset_of(i) | offset_of(i + 1) << width, 2 * width);
  }
  for (; i < count; ++i) {
    if (width <= 56) {
      append(offset_of(i), width);
    } else {
      append(offset_of(i) & 0xFFFFFFFF, 32);
      append(offset_of(i) >> 32, width - 32);
    }
  }
  return packed + PackedBytes(count, width);
}

}  // namespace stoker
