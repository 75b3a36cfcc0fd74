#pragma once

#include "core/range_predicate.h"
#include "formats/parquet/column.h"

namespace stoker::parquet {

// What a chunk's statistics can be trusted to say, in Spark's order of values.
ColumnStatistics StatisticsOf(MemoryPool& pool, const Footer& footer, const Column& column, const ColumnChunk& chunk,
                              int64_t rows);

}  // namespace stoker::parquet
