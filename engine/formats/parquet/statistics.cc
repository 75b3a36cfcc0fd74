#include "formats/parquet/statistics.h"

#include <cmath>
#include <limits>

namespace stoker::parquet {
namespace {

VectorPtr DecodeBound(MemoryPool& pool, const Column& column, std::optional<std::string_view> bound) {
  const int32_t width = PlainWidth(column.element);
  if (!bound || (width > 0 && std::ssize(*bound) != width)) return nullptr;
  const int64_t length_bytes = width == 0 ? 4 : 0;
  const BufferPtr buffer = AllocateBuffer(pool, length_bytes + std::ssize(*bound));
  Store(buffer->data(), static_cast<uint32_t>(bound->size()));
  std::ranges::copy(*bound, buffer->data() + length_bytes);
  PageBytes plain{buffer, ByteCursor(buffer->bytes())};
  return column.decode(pool, plain, 1, Selection::All(1));
}

Bounds TrustedBounds(const Footer& footer, const SchemaElement& element, const ColumnChunk& chunk) {
  if (element.type == PhysicalType::kInt96) return {};
  if (chunk.bounds.min && footer.has_column_orders) return chunk.bounds;
  const bool is_bytes = element.type == PhysicalType::kByteArray || element.type == PhysicalType::kFixedLenByteArray;
  return is_bytes ? Bounds{} : chunk.signed_bounds;
}

}  // namespace

ColumnStatistics StatisticsOf(MemoryPool& pool, const Footer& footer, const Column& column, const ColumnChunk& chunk,
                              int64_t rows) {
  ColumnStatistics statistics;
  statistics.may_have_nulls = column.element.repetition == Repetition::kOptional && chunk.null_count != 0;
  statistics.may_have_values = chunk.null_count != rows;
  const Bounds bounds = TrustedBounds(footer, column.element, chunk);
  const VectorPtr min = DecodeBound(pool, column, bounds.min);
  VectorPtr max = DecodeBound(pool, column, bounds.max);
  if (min == nullptr || max == nullptr) return statistics;
  if (column.type.is_floating()) {
    // Writers leave NaN out of the bounds, and in Spark it is the greatest value.
    max = VisitNumber(column.type.storage(), [&]<typename T>() -> VectorPtr {
      if (std::isnan(min->values<T>()[0]) || std::isnan(max->values<T>()[0])) return nullptr;
      return SingleValue(pool, column.type, std::numeric_limits<T>::quiet_NaN());
    });
    if (max == nullptr) return statistics;
  }
  statistics.min = min;
  statistics.max = max;
  return statistics;
}

}  // namespace stoker::parquet
