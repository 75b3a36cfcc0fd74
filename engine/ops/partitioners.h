#pragma once

#include "ops/row_order.h"

namespace stoker {

// Writes the shuffle partition of each row.
using Partitioner = std::function<void(MemoryPool&, const Batch&, int32_t* partitions)>;

// Spark's hash partitioning. With no keys and one partition, it is single partitioning.
Partitioner HashPartitioner(std::vector<int32_t> key_columns, int32_t partitions);

Partitioner RoundRobinPartitioner(int32_t first, int32_t partitions);

// A row goes to the first partition whose bound it does not come after. `bounds` has one column for each key.
Partitioner RangePartitioner(MemoryPool& pool, std::vector<SortKey> keys, const Batch& bounds);

}  // namespace stoker
