#include "ops/run_merger.h"

#include <ranges>

namespace stoker {

RunMerger::RunMerger(OperatorContext& context, Schema schema, std::vector<SortKey> keys,
                     std::vector<SpilledBatches> runs)
    : context_(context), schema_(std::move(schema)), keys_(std::move(keys)), runs_(std::move(runs)) {
  for (const SpilledBatches& run : runs_) cursors_.push_back(std::make_unique<Cursor>(run.Read(context.pool), Batch{}));
}

std::optional<Batch> RunMerger::Next() {
  if (merged_.empty() && !MergeStep()) return std::nullopt;
  return merged_.Next(context_.pool);
}

int32_t RunMerger::RowsUpTo(const Batch& rows, const Batch& bound, bool with_ties) const {
  const auto positions = std::views::iota(0, rows.rows);
  const auto end = std::ranges::partition_point(positions, [&](int32_t row) {
    return CompareRows(keys_, rows, row, bound, bound.rows - 1) < (with_ties ? 1 : 0);
  });
  return static_cast<int32_t>(end - positions.begin());
}

bool RunMerger::MergeStep() {
  merged_ = {};
  for (const auto& cursor : cursors_) {
    if (cursor->rest.rows == 0) cursor->rest = cursor->reader.Next().value_or(Batch{});
  }
  std::erase_if(cursors_, [](const auto& cursor) { return cursor->rest.rows == 0; });
  if (cursors_.empty()) return false;

  const auto bounding = std::ranges::min_element(cursors_, [&](const auto& left, const auto& right) {
    return CompareRows(keys_, left->rest, left->rest.rows - 1, right->rest, right->rest.rows - 1) < 0;
  });
  const Batch bound = (*bounding)->rest;
  std::vector<Batch> parts;
  for (auto cursor = cursors_.begin(); cursor != cursors_.end(); ++cursor) {
    Batch& rest = (*cursor)->rest;
    const int32_t taken = RowsUpTo(rest, bound, cursor <= bounding);
    if (taken == 0) continue;
    parts.push_back(Slice(rest, 0, taken));
    rest = Slice(rest, taken, rest.rows - taken);
  }
  Batch rows = Concatenate(context_.pool, schema_, std::move(parts));
  Selection order = SortRows(context_.pool, keys_, rows, context_.CancellationPoll());
  merged_ = {std::move(rows), std::move(order)};
  return true;
}

}  // namespace stoker
