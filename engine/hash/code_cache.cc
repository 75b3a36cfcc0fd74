#include "hash/code_cache.h"

#include "core/simd.h"

namespace stoker {
namespace {

constexpr int64_t kMaxCombinations = 1 << 18;
constexpr int32_t kUnknown = -1;
constexpr int32_t kRequested = -2;

}  // namespace

bool CodeCache::Adopt(const Batch& keys) {
  int64_t combinations = 1;
  for (const VectorPtr& column : keys.columns) {
    if (column->is_flat()) return false;
    combinations *= column->leaf()->size();
    if (combinations > kMaxCombinations) return false;
  }
  if (!std::ranges::equal(keys.columns, leaves_, {}, &Vector::leaf, [](const auto& leaf) { return leaf.lock(); })) {
    leaves_.clear();
    for (const VectorPtr& column : keys.columns) leaves_.push_back(column->leaf());
    rows_with_leaves_ = 0;
    ids_.Clear();
  }
  // The rows that a filter kept look like a dictionary too, but never outnumber its entries.
  rows_with_leaves_ += keys.rows;
  if (rows_with_leaves_ < 2 * combinations) return false;
  ids_.Resize(combinations, kUnknown);
  return true;
}

bool CodeCache::TryInsert(const Batch& keys, KeyTable& table, int32_t* ids) {
  if (!Adopt(keys)) return false;
  const int32_t rows = keys.rows;
  const Array<int32_t> combined(pool_, rows, 0);
  int32_t* codes = combined.data();
  for (const VectorPtr& column : keys.columns) {
    Vectorized([=, radix = column->leaf()->size(), indices = column->indices().rows()] {
      for (int32_t i = 0; i < rows; ++i) codes[i] = codes[i] * radix + indices[i];
    });
  }
  int32_t* known = ids_.data();
  const auto look_up = [&] {
    int32_t signs = 0;
    for (int32_t i = 0; i < rows; ++i) signs |= ids[i] = known[codes[i]];
    return signs >= 0;
  };
  if (look_up()) return true;

  const Selection fresh = SelectIf(pool_, rows, [&](int32_t i) {
    const bool is_first = known[codes[i]] == kUnknown;
    if (is_first) known[codes[i]] = kRequested;
    return is_first;
  });
  table.Insert(Select(pool_, keys, fresh), ids);
  for (int32_t i = 0; i < fresh.size(); ++i) known[codes[fresh[i]]] = ids[i];
  return look_up();
}

}  // namespace stoker
