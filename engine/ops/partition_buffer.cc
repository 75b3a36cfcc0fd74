#include "ops/partition_buffer.h"

#include <numeric>

namespace stoker {

void PartitionBuffer::Append(const Batch& batch, const int32_t* partitions) {
  rows_.Append(batch);
  std::copy_n(partitions, batch.rows, destinations_.Extend(batch.rows));
}

void PartitionBuffer::Drain(const Consumer& consume) {
  if (destinations_.empty()) return;
  // A counting sort turns each row's partition into its position.
  const Array<int32_t> cursors(pool_, partitions_, 0);
  int32_t* next = cursors.data();
  for (const int32_t partition : destinations_) ++next[partition];
  std::exclusive_scan(cursors.begin(), cursors.end(), cursors.begin(), 0);
  for (int32_t& destination : destinations_) destination = next[destination]++;

  const Batch sorted = rows_.TakeAll(partitions_ > 1 ? destinations_.data() : nullptr);
  destinations_.Free();
  for (int32_t partition = 0, begin = 0; partition < partitions_; begin = next[partition++]) {
    if (next[partition] > begin) consume(partition, sorted, begin, next[partition] - begin);
  }
}

}  // namespace stoker
