#pragma once

#include <functional>

#include "ops/batch_buffer.h"

namespace stoker {

// Collects rows bound for many partitions in one buffer, so that memory does not grow with their number.
class PartitionBuffer {
 public:
  using Consumer = std::function<void(int32_t partition, const Batch& batch, int32_t offset, int32_t rows)>;

  PartitionBuffer(MemoryPool& pool, Schema schema, int32_t partitions)
      : pool_(pool), partitions_(partitions), rows_(pool, std::move(schema)), destinations_(pool) {}

  void Append(const Batch& batch, const int32_t* partitions);

  // Gives the rows of each partition that has any, in the order of their arrival, and empties the buffer.
  void Drain(const Consumer& consume);

  int64_t bytes() const { return rows_.bytes() + destinations_.size() * 4; }
  int64_t DrainBytes() const { return rows_.TakeAllBytes(); }

 private:
  MemoryPool& pool_;
  int32_t partitions_;
  BatchBuffer rows_;
  Array<int32_t> destinations_;
};

}  // namespace stoker
