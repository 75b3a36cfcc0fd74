#pragma once

#include "ops/batch_buffer.h"
#include "ops/merge_passes.h"
#include "ops/run_merger.h"

namespace stoker {

// A stable sort that spills sorted runs. With a limit it is a top-N, and keeps only rows that can still be among
// the first so many. It may output more than those.
class Sort final : public Operator {
 public:
  Sort(OperatorContext& context, const Schema& schema, std::vector<SortKey> keys, std::optional<int32_t> limit);

  void Push(Batch input) override;
  void Finish() override;
  std::optional<Batch> Pull() override;
  int64_t SpillableBytes() const override;
  void Spill() override;

 private:
  SortedRows SortBuffer();
  void KeepLeaders();

  template <typename Source>
  SpilledBatches WriteRun(Source next);

  std::vector<SortKey> keys_;
  std::optional<int32_t> limit_;

  // No row whose leading word is above this is within the limit.
  uint64_t cutoff_ = UINT64_MAX;

  BatchBuffer buffer_;
  Reservation sort_memory_;
  std::vector<SpilledBatches> runs_;
  MergeWidth merge_width_;

  bool input_ended_ = false;
  SortedRows sorted_;
  std::optional<RunMerger> merger_;
};

}  // namespace stoker
