#pragma once

#include <functional>
#include <optional>

#include "core/batch.h"

namespace stoker {

struct SortKey {
  int32_t column;
  bool descending;
  bool nulls_first;
};

using SortKeys = std::span<const SortKey>;

// Negative if the left row comes first.
int32_t CompareRows(SortKeys keys, const Batch& left, int32_t left_row, const Batch& right, int32_t right_row);

// For each row, a word that never decreases along the key's order, nulls included. Equal words decide nothing.
Array<uint64_t> LeadingWords(MemoryPool& pool, SortKey key, const Batch& batch);

// The rows in order. Rows with equal keys keep theirs. `poll` is called often, and may throw.
Selection SortRows(MemoryPool& pool, SortKeys keys, const Batch& batch, const std::function<void()>& poll);

// Rows and their order, handed out a batch at a time.
class SortedRows {
 public:
  SortedRows() = default;
  SortedRows(Batch rows, Selection order) : rows_(std::move(rows)), order_(std::move(order)) {}

  // Frees the rows at the end.
  std::optional<Batch> Next(MemoryPool& pool);
  bool empty() const { return next_ == order_.size(); }

 private:
  Batch rows_;
  Selection order_;
  int32_t next_ = 0;
};

// What SortRows needs beyond the batch.
constexpr int64_t kSortBytesPerRow = 28;

}  // namespace stoker
