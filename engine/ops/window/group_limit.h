#pragma once

#include "ops/sort.h"
#include "ops/window/layout.h"
#include "ops/window/window_function.h"

namespace stoker {

struct GroupLimitSpec {
  std::vector<SortKey> partition;
  std::vector<SortKey> order;
  Ranking ranking;
  int32_t limit;
};

// Before a shuffle, drops rows that rank beyond a limit in their partition. That takes a sort, so the rows pass as
// they are until most of them come from partitions that have had their fill.
class GroupLimit final : public Operator {
 public:
  GroupLimit(OperatorContext& context, const Schema& schema, GroupLimitSpec spec);

  void Push(Batch input) override;
  void Finish() override { sort_.Finish(); }
  std::optional<Batch> Pull() override;
  int64_t SpillableBytes() const override { return sort_.SpillableBytes(); }
  void Spill() override { sort_.Spill(); }

 private:
  int32_t CountSurplus(const Batch& input);
  Batch WithinLimit(const Batch& sorted);

  GroupLimitSpec spec_;

  // Rows so far, by a hash of their partition. Empty once sorting has begun.
  Array<uint16_t> counts_;
  PendingOutput passed_;

  Sort sort_;
  BoundaryMarker marker_;
  int64_t row_number_ = 0;
  int64_t rank_ = 0;
};

}  // namespace stoker
