#pragma once

#include "core/batch.h"

namespace stoker {

// Rows that an operator keeps, copied into its own pool.
class BatchBuffer {
 public:
  BatchBuffer(MemoryPool& pool, Schema schema) : pool_(pool), schema_(std::move(schema)) {}

  void Append(const Batch& batch);

  // These empty the buffer. See Concatenate for `positions`.
  std::vector<Batch> TakeBatches();
  Batch TakeAll(const int32_t* positions = nullptr) { return Concatenate(pool_, schema_, TakeBatches(), positions); }

  const Schema& schema() const { return schema_; }
  int64_t rows() const { return rows_; }
  int64_t bytes() const { return bytes_; }

  // What TakeAll needs beyond the buffer: one column is held twice at a time.
  int64_t TakeAllBytes() const { return rows_ * static_cast<int64_t>(sizeof(StringView)); }

 private:
  Batch Copy(const Batch& batch);
  void MergeSmallBatches();

  MemoryPool& pool_;
  Schema schema_;
  std::vector<Batch> batches_;
  int32_t trailing_small_batches_ = 0;
  int64_t rows_ = 0;
  int64_t bytes_ = 0;
};

}  // namespace stoker
