#pragma once

#include "ops/operator.h"
#include "ops/row_order.h"

namespace stoker {

// Merges sorted spill files. Each step takes, from the batch that each run has in memory, the rows that no later
// row can precede, and sorts those: that is vectorized, where a heap would compare row by row.
// Of rows with equal keys, those of an earlier run come first.
class RunMerger {
 public:
  RunMerger(OperatorContext& context, Schema schema, std::vector<SortKey> keys, std::vector<SpilledBatches> runs);

  std::optional<Batch> Next();

 private:
  struct Cursor {
    BlockReader reader;
    Batch rest;
  };

  bool MergeStep();
  int32_t RowsUpTo(const Batch& rows, const Batch& bound, bool with_ties) const;

  OperatorContext& context_;
  Schema schema_;
  std::vector<SortKey> keys_;
  std::vector<SpilledBatches> runs_;
  std::vector<std::unique_ptr<Cursor>> cursors_;
  SortedRows merged_;
};

}  // namespace stoker
