#pragma once

#include "io/local_file_writer.h"
#include "ops/merge_passes.h"
#include "ops/partition_buffer.h"
#include "ops/partitioners.h"
#include "ops/task.h"

namespace stoker {

// Serializes its input into blocks, and at the end outputs them in the order of their partitions, as rows of
// (partition: int, row count: int, block: binary). The host decides how they travel.
class ShuffleWriter final : public Operator {
 public:
  // The input's columns beyond `schema` are only for the partitioner.
  ShuffleWriter(OperatorContext& context, const Schema& schema, int32_t partitions, Partitioner partitioner);
  ~ShuffleWriter() override;

  void Push(Batch input) override;
  void Finish() override;
  std::optional<Batch> Pull() override;
  int64_t SpillableBytes() const override;
  void Spill() override;

  static Schema output_types() { return {TypeKind::kInt, TypeKind::kInt, TypeKind::kBinary}; }

 private:
  class Merger;

  void SerializeBuffer();
  void SortRecords();
  void WriteRecord(SpillFile& run, ByteSpan record);

  size_t columns_;
  Partitioner partitioner_;
  int64_t buffer_limit_;
  PartitionBuffer buffer_;
  Reservation drain_memory_;

  // A record is a partition number and a block.
  std::shared_ptr<StringArena> record_bytes_;
  Array<StringView> records_;
  int64_t records_output_ = 0;

  bool input_ended_ = false;
  std::vector<std::unique_ptr<SpillFile>> runs_;
  MergeWidth merge_width_;
  std::unique_ptr<Merger> merger_;
};

// Runs a task that ends in a ShuffleWriter, and writes its blocks to a file in the layout of Spark's sort shuffle.
// Adds up the bytes of each partition, and returns the number of rows.
int64_t WriteShuffleFile(Task& task, LocalFileWriter& file, std::span<int64_t> partition_bytes);

}  // namespace stoker
