#pragma once

#include "core/nested.h"

// What the functions of arrays and maps have in common: they work out which elements go where, whatever the type.

namespace stoker {

// As an element's number, it stands for a null.
constexpr int32_t kNoElement = -1;

// Spark decides what becomes of a longer array that a function is told to make.
constexpr int64_t kLongestMadeArray = int64_t{1} << 26;

// For each row in turn, a list of the numbers of elements.
class Picks {
 public:
  explicit Picks(MemoryPool& pool) : pool_(pool), offsets_(pool, 1, 0), elements_(pool, 0) {}

  void Add(int32_t element) { elements_.PushBack(element); }
  void AddCopies(int32_t element, int64_t count) { elements_.Resize(elements_.size() + count, element); }
  void AddRange(int32_t begin, int32_t end);
  void EndRow();

  std::span<const int32_t> offsets() const { return offsets_.span(); }

  VectorPtr From(const VectorPtr& values) const;
  MutableVectorPtr ToArrays(Type type, const VectorPtr& values) const {
    return PackArray(pool_, type, offsets(), From(values));
  }

  // For picks that are positions in the row's own array.
  MutableVectorPtr ToArraysByPosition(const VectorPtr& arrays) const;

 private:
  MemoryPool& pool_;
  Array<int32_t> offsets_;
  Array<int32_t> elements_;
};

// No elements for a null.
inline int32_t SizeOfArray(Reader<StringView> arrays, int32_t row) {
  return arrays.IsNull(row) ? 0 : ArrayView(arrays[row]).size();
}

bool AnyIsNull(std::span<const VectorPtr> vectors, int32_t row);

// `result`, made null in each row in which one of the `sources` is.
VectorPtr WithNullsOf(MemoryPool& pool, std::span<const VectorPtr> sources, const MutableVectorPtr& result);

// The row that each element belongs to.
Selection OwnersOf(MemoryPool& pool, std::span<const int32_t> offsets);

// Element positions[i] of the array in row owners[i], with no other element unpacked.
VectorPtr ElementsAt(MemoryPool& pool, const VectorPtr& arrays, const Selection& owners,
                     std::span<const int32_t> positions);

// In each row, the elements of the first array, then those of the second, and so on. There is at least one.
Elements JoinArrays(MemoryPool& pool, std::span<const VectorPtr> arrays);

// Makes a row's elements of its values in the columns.
Elements Interleave(MemoryPool& pool, Type element, std::span<const VectorPtr> columns, int32_t rows);

// The arrays side by side, with nulls after the end of the shorter ones.
struct Zipped {
  Array<int32_t> offsets;
  Batch columns;
};
Zipped ZipArrays(MemoryPool& pool, std::span<const VectorPtr> arrays);

}  // namespace stoker
