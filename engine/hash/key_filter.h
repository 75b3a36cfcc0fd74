#pragma once

#include "core/column_filter.h"
#include "hash/key_hash.h"

namespace stoker {

// The exact set of an integer column's values, as a bit for each value in their range.
// The rank of a bit numbers the keys, so that a join on dense keys needs no hash table at all.
class KeyBitmap final : public ColumnFilter {
 public:
  static bool Suits(KeyRange range, int64_t rows);

  KeyBitmap(MemoryPool& pool, const VectorPtr& column, KeyRange range);

  Selection Apply(MemoryPool& pool, const Vector& column) const override;
  bool Overlaps(int64_t min, int64_t max) const override { return min <= range_.max && max >= range_.min; }

  // The rows whose key is in the set, and for each of those its number among the keys.
  Selection Find(MemoryPool& scratch, const Vector& column, int32_t* ids) const;

  int32_t size() const { return size_; }
  int64_t allocated_bytes() const { return words_.allocated_bytes(); }

 private:
  struct Word {
    uint32_t bits;
    int32_t keys_before;
  };

  Selection Members(MemoryPool& scratch, const Vector& column, const int64_t* keys) const;

  KeyRange range_;
  Array<Word> words_;
  int32_t size_ = 0;
};

// The range of an integer column's values, and a Bloom filter that reads one word a key.
class KeyBloomFilter final : public ColumnFilter {
 public:
  KeyBloomFilter(MemoryPool& pool, const VectorPtr& column, KeyRange range);

  Selection Apply(MemoryPool& pool, const Vector& column) const override;
  bool Overlaps(int64_t min, int64_t max) const override { return min <= range_.max && max >= range_.min; }

 private:
  KeyRange range_;
  Array<uint64_t> words_;
  int32_t shift_;
};

KeyRange RangeOf(MemoryPool& pool, const VectorPtr& column);

}  // namespace stoker
