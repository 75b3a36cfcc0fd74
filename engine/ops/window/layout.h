#pragma once

#include "ops/window/row_store.h"

namespace stoker {

// What begins at a row of sorted input. Peers are the rows of a partition that tie in its order.
enum Boundary : int8_t { kNoBoundary, kNewPeers, kNewPartition };

// Marks each row of successive batches with its Boundary.
class BoundaryMarker {
 public:
  BoundaryMarker(std::vector<int32_t> partition_keys, std::vector<int32_t> order_keys)
      : partition_keys_(std::move(partition_keys)), order_keys_(std::move(order_keys)) {}

  VectorPtr Mark(MemoryPool& pool, const Batch& batch);

 private:
  std::vector<int32_t> partition_keys_;
  std::vector<int32_t> order_keys_;

  // The keys of the row before the batch, by column.
  std::map<int32_t, VectorPtr> previous_;
  bool is_first_batch_ = true;
};

// The rows that a window outputs next, with the positions at which the partition and the peers of each begin and end.
struct WindowChunk {
  explicit WindowChunk(MemoryPool& pool)
      : partition_begin(pool), partition_end(pool), peers_begin(pool), peers_end(pool) {}

  // Moves on to the rows after these, up to `limit`, where a partition ends. The store's last column is the boundaries.
  void Advance(RowStore& store, int64_t limit);

  int32_t size() const { return static_cast<int32_t>(partition_begin.size()); }
  int64_t end() const { return begin + size(); }

  Batch rows;
  int64_t begin = 0;
  Array<int64_t> partition_begin;
  Array<int64_t> partition_end;
  Array<int64_t> peers_begin;
  Array<int64_t> peers_end;
};

}  // namespace stoker
