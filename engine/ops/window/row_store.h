#pragma once

#include <deque>

#include "ops/operator.h"

namespace stoker {

// Consecutive rows of a store.
struct Page {
  Batch rows;
  int64_t begin = 0;

  int64_t end() const { return begin + rows.rows; }
  bool Has(int64_t position) const { return position >= begin && position < end(); }
  int32_t RowOf(int64_t position) const { return static_cast<int32_t>(position - begin); }
};

using PagePtr = std::shared_ptr<const Page>;

// A queue of rows that can be read at any position, also once it has spilled. Positions never change.
class RowStore {
 public:
  RowStore(OperatorContext& context, Schema schema) : context_(context), schema_(std::move(schema)) {}

  // Shares the batch's memory until Own is called, which must be before the next Append.
  void Append(Batch rows);
  void Own();

  PagePtr At(int64_t position);

  // Past the end, it is also where the next rows go.
  void DropBefore(int64_t position);

  int64_t end() const { return end_; }
  const Schema& schema() const { return schema_; }

  int64_t SpillableBytes() const;
  void Spill();

 private:
  struct Slot {
    int64_t end = 0;
    // One of these two.
    PagePtr page;
    std::unique_ptr<SpilledBatches> file;
    // Zero while the page is shared.
    int64_t bytes = 0;
  };

  PagePtr Load(const Slot& slot);

  OperatorContext& context_;
  Schema schema_;
  std::deque<Slot> slots_;
  int64_t begin_ = 0;
  int64_t end_ = 0;
  int64_t owned_bytes_ = 0;

  // Pages that were read back, with their sizes, the latest last.
  std::deque<std::pair<PagePtr, int64_t>> loaded_;
};

}  // namespace stoker
