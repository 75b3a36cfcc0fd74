#pragma once

#include <functional>

#include "core/column_filter.h"
#include "hash/key_filter.h"
#include "hash/key_table.h"

namespace stoker {

// The build side of a hash join: its rows, and for each key the rows that have it. A key with a null matches nothing.
// Immutable, so the tasks of an executor can share one.
class JoinTable {
 public:
  // The probe rows that have a match, and the id of each one's key.
  struct Hits {
    Selection probe_rows;
    Selection key_ids;
  };

  // About what building takes beyond the rows themselves, for some of them. Long keys are copied.
  static int64_t IndexBytes(const Batch& rows, std::span<const int32_t> key_columns);

  // `poll` is called often, and may throw.
  JoinTable(MemoryPool& pool, Batch rows, std::span<const int32_t> key_columns, const std::function<void()>& poll);

  Hits Find(MemoryPool& scratch, const Batch& keys) const;

  // A key's rows are at positions from FirstPosition(id) up to FirstPosition(id + 1).
  int32_t FirstPosition(int32_t key_id) const { return is_unique() ? key_id : first_positions_[key_id]; }
  int32_t RowAt(int32_t position) const { return rows_by_key_.empty() ? position : rows_by_key_[position]; }
  bool is_unique() const { return first_positions_.empty(); }

  // Only of a table that is not unique.
  int32_t key_count() const { return static_cast<int32_t>(first_positions_.size()) - 1; }

  const Batch& rows() const { return rows_; }
  bool has_null_key() const { return has_null_key_; }

  // What a probe row's value in one key column must pass to match, or null.
  const ColumnFilterPtr& filter(size_t key) const { return filters_[key]; }

 private:
  void BuildFilters(MemoryPool& pool, const Batch& keys);
  void GroupRows(MemoryPool& pool, const Array<int32_t>& ids, int32_t distinct_keys);

  Batch rows_;
  bool has_null_key_ = false;
  std::vector<ColumnFilterPtr> filters_;

  // One of the two numbers the keys.
  std::shared_ptr<const KeyBitmap> bitmap_;
  std::unique_ptr<KeyTable> table_;

  Array<int32_t> first_positions_;
  Array<int32_t> rows_by_key_;
};

}  // namespace stoker
