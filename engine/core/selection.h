#pragma once

#include "core/buffer.h"

namespace stoker {

// The rows that operators aim for in a batch, and the most that one may have.
constexpr int32_t kBatchRows = 4096;
constexpr int32_t kMaxBatchRows = 65536;

// A list of row numbers, in any order and with repeats. Cheap to copy.
class Selection {
 public:
  Selection() = default;
  Selection(BufferPtr buffer, int32_t size) : buffer_(std::move(buffer)), rows_(buffer_->as<int32_t>()), size_(size) {}

  // Rows 0 to size - 1, with no memory.
  static Selection All(int32_t size) { return {nullptr, nullptr, size}; }

  // Row 0, `size` times. At most kMaxBatchRows.
  static Selection Zeros(int32_t size);

  // The positions of the bytes that are not zero.
  static Selection Where(MemoryPool& pool, const void* flags, int32_t size);
  static Selection WhereNot(MemoryPool& pool, const void* flags, int32_t size);

  int32_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  bool is_all() const { return rows_ == nullptr; }

  // Null for All.
  const int32_t* rows() const { return rows_; }
  int32_t operator[](int32_t position) const { return rows_ == nullptr ? position : rows_[position]; }

  // The entries of this list at the given positions.
  Selection Pick(MemoryPool& pool, const Selection& positions) const;

  // Not for All, unless the offset is 0.
  Selection Slice(int32_t offset, int32_t size) const { return {buffer_, rows_ + offset, size}; }

 private:
  Selection(BufferPtr buffer, const int32_t* rows, int32_t size)
      : buffer_(std::move(buffer)), rows_(rows), size_(size) {}

  BufferPtr buffer_;
  const int32_t* rows_ = nullptr;
  int32_t size_ = 0;
};

// A selection while it is being written.
class SelectionBuilder {
 public:
  SelectionBuilder(MemoryPool& pool, int64_t capacity) : buffer_(AllocateBuffer(pool, capacity * 4)) {}

  int32_t* rows() const { return buffer_->as<int32_t>(); }
  Selection Finish(int32_t size) { return {std::move(buffer_), size}; }

 private:
  BufferPtr buffer_;
};

// The positions for which the predicate holds, without branching on it.
template <typename Predicate>
Selection SelectIf(MemoryPool& pool, int32_t size, Predicate holds) {
  SelectionBuilder builder(pool, size);
  int32_t* rows = builder.rows();
  int32_t count = 0;
  for (int32_t i = 0; i < size; ++i) {
    rows[count] = i;
    count += holds(i) ? 1 : 0;
  }
  return count == size ? Selection::All(size) : builder.Finish(count);
}

}  // namespace stoker
