#include "formats/parquet/parquet_reader.h"

#include "core/batch.h"
#include "formats/parquet/statistics.h"
#include "text/utf8.h"

namespace stoker::parquet {
namespace {

// From these on, the hybrid Julian calendar and the proleptic one agree: 1582-10-15, and 1900-01-01 in any zone.
constexpr int32_t kFirstCommonDay = -141'427;
constexpr int64_t kFirstCommonMicros = -2'208'988'800'000'000;

constexpr int64_t kAllWindowsBytes = 4 * kMegabyte;

bool EqualIgnoringAsciiCase(std::string_view left, std::string_view right) {
  const auto lower = [](char letter) { return letter >= 'A' && letter <= 'Z' ? letter + ('a' - 'A') : letter; };
  return std::ranges::equal(left, right, {}, lower, lower);
}

struct TopLevelField {
  const SchemaElement* element;
  size_t first_leaf;
};

std::vector<TopLevelField> TopLevelFields(const Footer& footer) {
  std::vector<TopLevelField> fields;
  size_t leaves = 0;
  int64_t descendants_left = 0;
  for (const SchemaElement& element : std::span(footer.schema).subspan(1)) {
    if (descendants_left == 0) {
      fields.push_back({&element, leaves});
    } else {
      --descendants_left;
    }
    descendants_left += std::max(element.children, 0);
    leaves += element.type && element.children <= 0 ? 1 : 0;
  }
  return fields;
}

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
    types_ = request.types;
    if (footer_.is_encrypted || !MatchColumns(request)) return false;
    bool readable = true;
    int64_t skipped = 0;
    ForEachRowGroup(footer_, [&](const RowGroup& group) {
      if (!BelongsToSplit(group, split) || group.rows == 0) return;
      RowGroup wanted{group.rows, std::nullopt, std::vector<ColumnChunk>(columns_.size())};
      std::vector<ColumnStatistics> statistics(columns_.size(), {.may_have_values = false});
      for (size_t i = 0; i < columns_.size(); ++i) {
        const std::optional<Column>& column = columns_[i];
        if (!column) continue;
        CheckFile(column->leaf < group.columns.size(), "a row group lacks a column");
        const ColumnChunk& chunk = wanted.columns[i] = group.columns[column->leaf];
        statistics[i] = StatisticsOf(pool_, footer_, *column, chunk, group.rows);
        readable &= CanDecode(*column, chunk) && !MayNeedRebase(*column, statistics[i], calendar);
      }
      if (request.predicate(statistics)) {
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
    if (readers_[column] == nullptr) return Vector::Constant(Vector::Null(pool_, types_[column]), rows.size());
    return readers_[column]->Read(first_row_, rows);
  }

 private:
  bool MatchColumns(const ReadRequest& request) {
    const std::vector<TopLevelField> fields = TopLevelFields(footer_);
    for (size_t i = 0; i < request.names.size(); ++i) {
      const std::string& name = request.names[i];
      std::optional<Column>& column = columns_.emplace_back();
      for (const auto& [element, first_leaf] : fields) {
        if (request.case_sensitive ? element->name != name : !EqualIgnoringAsciiCase(element->name, name)) continue;
        if (column || element->children > 0 || element->repetition == Repetition::kRepeated) return false;
        column = Column{*element, request.types[i], MakePlainDecoder(*element, request.types[i]), first_leaf};
        if (!column->decode) return false;
      }
      // Whether the column is missing, or spelled in another case, is then for Java's rules to say.
      if (!column && !request.case_sensitive && !IsAscii(name)) return false;
    }
    return true;
  }

  static bool CanDecode(const Column& column, const ColumnChunk& chunk) {
    const auto lists = [&](PageEncoding encoding) {
      return (chunk.encodings >> static_cast<int32_t>(encoding) & 1) != 0;
    };
    const bool has_old_levels = column.element.repetition == Repetition::kOptional && !lists(PageEncoding::kRle);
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
    for (size_t i = 0; i < columns_.size(); ++i) {
      const std::optional<Column>& column = columns_[i];
      readers_.push_back(column ? std::make_unique<ColumnReader>(
                                      pool_, *column, PageStream(pool_, file_, group.columns[i], window, counters_))
                                : nullptr);
      row_bytes +=
          std::max<double>(WidthOf(types_[i].storage()),
                           static_cast<double>(group.columns[i].uncompressed_size) / static_cast<double>(group.rows));
    }
    max_batch_rows_ = std::clamp<int64_t>(static_cast<int64_t>(kBatchBytes / row_bytes), 1, kBatchRows);
    first_row_ = 0;
  }

  MemoryPool& pool_;
  InputFile& file_;
  ReadCounters& counters_;
  Footer footer_;
  Schema types_;

  // Empty for a column that the file lacks.
  std::vector<std::optional<Column>> columns_;

  // With the chunks of the requested columns only.
  std::vector<RowGroup> groups_;
  size_t next_group_ = 0;
  std::vector<std::unique_ptr<ColumnReader>> readers_;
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
