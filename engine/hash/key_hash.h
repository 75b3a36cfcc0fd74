#pragma once

#include <xxhash.h>

#include "core/batch.h"

// The engine's own hashes. They never leave the process, and differ from Spark's, which all the rows of a shuffle
// partition have in common.

namespace stoker {

inline uint64_t MixHash(uint64_t value) {
  const UInt128 product = UInt128{value ^ 0x2D358DCCAA6C78A5} * 0x9E3779B97F4A7C15;
  return (static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64)) * 0xD6E8FEB86659FD93;
}

// Not yet mixed.
inline uint64_t DigestOf(const StringView& value) {
  if (!value.is_inline()) return XXH3_64bits(value.data(), value.size());
  return MixHash(value.size_and_prefix()) ^ value.inline_tail();
}

// Assigns each row to one of 2^bits partitions. Each seed gives an independent assignment.
void PartitionByKey(const Batch& keys, uint64_t seed, int32_t bits, MemoryPool& pool, int32_t* partitions);

// A column of integers of any width as 64-bit values, with arbitrary ones for nulls.
class IntegerKeys {
 public:
  IntegerKeys(MemoryPool& pool, const Vector& column);

  const int64_t* data() const { return data_; }

 private:
  Array<int64_t> copy_;
  const int64_t* data_;
};

struct KeyRange {
  int64_t min = INT64_MAX;
  int64_t max = INT64_MIN;

  bool empty() const { return min > max; }

  // One less than the number of values in the range, which may not be representable.
  uint64_t span() const { return empty() ? 0 : OffsetOf(max); }
  uint64_t OffsetOf(int64_t key) const { return static_cast<uint64_t>(key) - static_cast<uint64_t>(min); }

  // Widens the range to the keys that are not null.
  void Include(const Vector& column, const int64_t* keys);
};

}  // namespace stoker
