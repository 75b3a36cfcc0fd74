#include "formats/parquet/parquet_reader.h"

#include "core/batch.h"
#include "formats/parquet/column_reader.h"
#include "formats/parquet/nested_reader.h"
#include "formats/parquet/schema_match.h"
#include "formats/parquet/statistics.h"

namespace stoker::parquet {
namespace {

// From these on, the hybrid Julian calendar and the proleptic one agree: 1582-10-15, and 1900-01-01 in any zone.
constexpr int32_t kFirstCommonDay = -141'427;
constexpr int64_t kFirstCommonMicros = -2'208'988'800'000'000;

constexpr int64_t kAllWindowsBytes = 4 * kMegabyte;
// A member of a nested value has a view while it is decoded, and a slot and padding after.
constexpr double kBytesPerMember = 32;

// The same rule as parquet-java's, so that each row group is read once whichever reader gets each split.
bool BelongsToSplit(const RowGroup& group, const FileSplit& split) {
  CheckFile(!group.columns.empty() && group.rows >= 0, "a row group is malformed");
  const ColumnChunk& first = group.columns[0];
  Int128 size = 0;
  for (const ColumnChunk& chunk : group.columns) size += chunk.compressed_size;
  const Int128 midpoint = std::min(first.data_page_offset, first.dictionary_page_offset.value_or(INT64_MAX)) +
                          (group.compressed_size ? *group.compressed_size : size) / 2;
  return midpoint >= split.start && midpoint < split.start + split.length;
}

class ParquetReader final : public FileReader {
 public:
  ParquetReader(MemoryPool& pool, InputFile& file, ReadCounters& counters)
      : pool_(pool), file_(file), counters_(counters), footer_(ReadFooter(pool, file)) {
    counters.bytes_read += footer_.bytes.size();
  }

  // False if the split has something that only Spark's reader handles.
  bool Prepare(const FileSplit& split, const ReadRequest& request, CalendarDefaults calendar) {
    std::optional<SchemaMatch> match = footer_.is_encrypted ? std::nullopt : MatchSchema(footer_, request);
    if (!match) return false;
    fields_ = std::move(match->fields);
    columns_ = std::move(match->columns);
    bool readable = true;
    int64_t skipped = 0;
    ForEachRowGroup(footer_, [&](const RowGroup& group) {
      if (!BelongsToSplit(group, split) || group.rows == 0) return;
      RowGroup wanted{group.rows, std::nullopt, {}};
      std::vector<ColumnStatistics> statistics;
      for (const Column& column : columns_) {
        CheckFile(column.leaf < group.columns.size(), "a row group lacks a column");
        const ColumnChunk& chunk = wanted.columns.emplace_back(group.columns[column.leaf]);
        statistics.push_back(
            StatisticsOf(pool_, footer_, column, chunk, column.levels.repetition > 0 ? chunk.values : group.rows));
        readable &= CanDecode(column, chunk) && !MayNeedRebase(column, statistics.back(), calendar);
      }
      if (request.predicate(StatisticsOfFields(statistics))) {
        groups_.push_back(std::move(wanted));
      } else {
        ++skipped;
      }
    });
    if (readable) counters_.skipped_row_groups += skipped;
    return readable;
  }

  int32_t NextBatch() override {
    first_row_ += batch_rows_;
    if (next_group_ == 0 || first_row_ == groups_[next_group_ - 1].rows) {
      readers_.clear();
      if (next_group_ == groups_.size()) return 0;
      OpenGroup(groups_[next_group_++]);
    }
    batch_rows_ = static_cast<int32_t>(std::min(max_batch_rows_, groups_[next_group_ - 1].rows - first_row_));
    return batch_rows_;
  }

  VectorPtr Read(int32_t column, const Selection& rows) override {
    const Field& field = fields_[column];
    if (!field.column) return Vector::Constant(Vector::Null(pool_, field.type), rows.size());
    FieldReader& reader = readers_[column];
    return field.type.is_nested() ? ReadNested(field, reader, rows) : reader.flat->Read(first_row_, rows);
  }

 private:
  struct FieldReader {
    std::unique_ptr<ColumnReader> flat;
    std::vector<std::unique_ptr<LeafReader>> leaves;
    int64_t next_row = 0;
  };

  VectorPtr ReadNested(const Field& field, FieldReader& reader, const Selection& rows) {
    while (reader.next_row < first_row_) {
      const auto count = static_cast<int32_t>(std::min<int64_t>(first_row_ - reader.next_row, kMaxBatchRows));
      for (const auto& leaf : reader.leaves) leaf->Read(count, Selection::All(0));
      reader.next_row += count;
    }
    std::vector<LeafEntries> entries;
    entries.reserve(reader.leaves.size());
    for (const auto& leaf : reader.leaves) entries.push_back(leaf->Read(batch_rows_, rows));
    reader.next_row += batch_rows_;
    return AssembleNested(pool_, field, entries);
  }

  std::vector<ColumnStatistics> StatisticsOfFields(const std::vector<ColumnStatistics>& of_columns) const {
    std::vector<ColumnStatistics> statistics;
    for (const Field& field : fields_) {
      const bool is_flat = field.column && !field.type.is_nested();
      statistics.push_back(is_flat ? of_columns[*field.column]
                                   : ColumnStatistics{.may_have_values = field.column.has_value()});
    }
    return statistics;
  }

  static bool CanDecode(const Column& column, const ColumnChunk& chunk) {
    const auto lists = [&](PageEncoding encoding) {
      return (chunk.encodings >> static_cast<int32_t>(encoding) & 1) != 0;
    };
    const bool has_old_levels = column.levels.definition > 0 && !lists(PageEncoding::kRle);
    const bool has_unknown_encoding = chunk.encodings >> static_cast<int32_t>(PageEncoding::kByteStreamSplit) > 1;
    return chunk.is_plaintext_and_here && IsSupported(chunk.compression) && !has_old_levels && !has_unknown_encoding;
  }

  bool MayNeedRebase(const Column& column, const ColumnStatistics& statistics, CalendarDefaults calendar) const {
    const bool is_date = column.type.kind == TypeKind::kDate;
    if ((!is_date && column.type.kind != TypeKind::kTimestamp) || !statistics.may_have_values) return false;
    const bool is_int96 = column.element.type == PhysicalType::kInt96;
    bool proleptic = is_int96 ? calendar.int96_is_proleptic : calendar.datetimes_are_proleptic;
    if (const auto version = footer_.properties.find("org.apache.spark.version"); version != footer_.properties.end()) {
      proleptic =
          version->second >= (is_int96 ? "3.1.0" : "3.0.0") &&
          !footer_.properties.contains(is_int96 ? "org.apache.spark.legacyINT96" : "org.apache.spark.legacyDateTime");
    }
    if (proleptic) return false;
    if (statistics.min == nullptr) return true;
    return is_date ? statistics.min->values<int32_t>()[0] < kFirstCommonDay
                   : statistics.min->values<int64_t>()[0] < kFirstCommonMicros;
  }

  void OpenGroup(const RowGroup& group) {
    const int64_t window = std::clamp(kAllWindowsBytes / (std::ssize(columns_) + 1), 32 * kKilobyte, 256 * kKilobyte);
    double row_bytes = 1;
    readers_.resize(fields_.size());
    // A field's columns run up to the first of the next field.
    size_t end = columns_.size();
    for (size_t i = fields_.size(); i-- > 0;) {
      const size_t first = fields_[i].column.value_or(end);
      for (size_t column = first; column < end; ++column) {
        const ColumnChunk& chunk = group.columns[column];
        PageStream pages(pool_, file_, chunk, window, counters_);
        const auto per_row = [&](int64_t total) {
          return std::max(0.0, static_cast<double>(total) / static_cast<double>(group.rows));
        };
        row_bytes += std::max<double>(WidthOf(columns_[column].type.storage()), per_row(chunk.uncompressed_size));
        if (fields_[i].type.is_nested()) {
          readers_[i].leaves.push_back(std::make_unique<LeafReader>(pool_, columns_[column], std::move(pages)));
          row_bytes += kBytesPerMember * per_row(chunk.values);
        } else {
          readers_[i].flat = std::make_unique<ColumnReader>(pool_, columns_[column], std::move(pages));
        }
      }
      end = first;
    }
    max_batch_rows_ = std::clamp<int64_t>(static_cast<int64_t>(kBatchBytes / row_bytes), 1, kBatchRows);
    first_row_ = 0;
  }

  MemoryPool& pool_;
  InputFile& file_;
  ReadCounters& counters_;
  Footer footer_;
  std::vector<Field> fields_;
  std::vector<Column> columns_;

  // With the chunks of the requested columns only.
  std::vector<RowGroup> groups_;
  size_t next_group_ = 0;
  std::vector<FieldReader> readers_;
  int64_t max_batch_rows_ = 0;
  int64_t first_row_ = 0;
  int32_t batch_rows_ = 0;
};

}  // namespace

FileFormat Format(CalendarDefaults calendar) {
  return [=](MemoryPool& pool, FileSplit& split, const ReadRequest& request,
             ReadCounters& counters) -> std::unique_ptr<FileReader> {
    try {
      auto reader = std::make_unique<ParquetReader>(pool, *split.file, counters);
      if (reader->Prepare(split, request, calendar)) return reader;
    } catch (const UserError& error) {
      if (error.kind() != ErrorKind::kCorruptFile) throw;
    }
    return nullptr;
  };
}

}  // namespace stoker::parquet
