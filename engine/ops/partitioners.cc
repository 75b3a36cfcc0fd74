#include "ops/partitioners.h"

#include <cmath>

#include "core/simd.h"
#include "hash/spark_hash.h"

namespace stoker {

Partitioner HashPartitioner(std::vector<int32_t> key_columns, int32_t partitions) {
  return [=, key_columns = std::move(key_columns)](MemoryPool& pool, const Batch& batch, int32_t* hashes) {
    std::fill_n(hashes, batch.rows, kSparkHashSeed);
    for (const int32_t column : key_columns) UpdateMurmur3(pool, batch.columns[column], hashes);
    // The positive remainder with no division. The half keeps the quotient further from a whole number than
    // rounding can move it.
    Vectorized([=, rows = batch.rows, divisor = static_cast<double>(partitions)] {
      const double inverse = 1 / divisor;
      for (int32_t i = 0; i < rows; ++i) {
        hashes[i] = static_cast<int32_t>(hashes[i] - std::floor((hashes[i] + 0.5) * inverse) * divisor);
      }
    });
  };
}

Partitioner RoundRobinPartitioner(int32_t first, int32_t partitions) {
  return [=, next = first % partitions](MemoryPool&, const Batch& batch, int32_t* targets) mutable {
    for (int32_t i = 0; i < batch.rows; ++i) targets[i] = std::exchange(next, next + 1 == partitions ? 0 : next + 1);
  };
}

Partitioner RangePartitioner(MemoryPool& pool, std::vector<SortKey> keys, const Batch& bounds) {
  std::vector<int32_t> key_columns;
  key_columns.reserve(keys.size());
  for (SortKey& key : keys) key_columns.push_back(std::exchange(key.column, static_cast<int32_t>(key_columns.size())));
  const auto bound_words = std::make_shared<const Array<uint64_t>>(LeadingWords(pool, keys[0], bounds));
  return [=](MemoryPool& scratch, const Batch& batch, int32_t* targets) {
    const Batch rows = PickColumns(batch, key_columns);
    const Array<uint64_t> words = LeadingWords(scratch, keys[0], rows);
    for (int32_t row = 0; row < rows.rows; ++row) {
      const auto is_before_row = [&](const uint64_t& bound_word) {
        if (bound_word != words[row]) return bound_word < words[row];
        return CompareRows(keys, bounds, static_cast<int32_t>(&bound_word - bound_words->data()), rows, row) < 0;
      };
      targets[row] =
          static_cast<int32_t>(std::ranges::partition_point(*bound_words, is_before_row) - bound_words->begin());
    }
  };
}

}  // namespace stoker
