#include "formats/parquet/column_reader.h"

#include "core/batch.h"
#include "core/copy.h"

namespace stoker::parquet {

VectorPtr ColumnReader::Read(int64_t first_row, const Selection& wanted) {
  std::vector<VectorPtr> parts;
  for (int32_t done = 0; done < wanted.size();) {
    const int32_t start = wanted[done];
    SeekTo(first_row + start);
    const int32_t count = std::min(rows_left_in_page_, wanted[wanted.size() - 1] + 1 - start);
    Selection in_page = Selection::All(count);
    if (!wanted.is_all()) {
      const int32_t* first = wanted.rows() + done;
      const int32_t* end = std::lower_bound(first, wanted.rows() + wanted.size(), start + count);
      SelectionBuilder shifted(pool_, end - first);
      std::transform(first, end, shifted.rows(), [=](int32_t row) { return row - start; });
      in_page = shifted.Finish(static_cast<int32_t>(end - first));
    }
    parts.push_back(ReadInPage(count, in_page));
    done += in_page.size();
    next_row_ += count;
    rows_left_in_page_ -= count;
  }
  return Concatenate(pool_, column_.type, parts);
}

void ColumnReader::SeekTo(int64_t row) {
  while (next_row_ + rows_left_in_page_ <= row) {
    next_row_ += std::exchange(rows_left_in_page_, 0);
    page_ = {};
    values_.ClosePage();
    const PageHeader& header = pages_.NextHeader();
    if (header.type == PageType::kDictionary) {
      values_.SetDictionary(header, pages_.ReadBody().data);
    } else if (header.type == PageType::kData || header.type == PageType::kDataV2) {
      rows_left_in_page_ = header.values;
      if (next_row_ + header.values > row) OpenDataPage(header);
    }
  }
  while (next_row_ < row) {
    const auto count = static_cast<int32_t>(std::min<int64_t>(row - next_row_, kBatchRows));
    SkipInPage(count);
    next_row_ += count;
    rows_left_in_page_ -= count;
  }
}

void ColumnReader::OpenDataPage(const PageHeader& header) {
  CheckFile(column_.levels.definition == 0 || header.level_encoding == PageEncoding::kRle,
            "a page's levels have an encoding that its chunk does not list");
  page_ = pages_.ReadBody();
  levels_ = OpenLevels(header, column_.levels.definition, page_.definition_levels, page_.data);
  values_.OpenPage(header, std::move(page_.data));
}

void ColumnReader::SkipInPage(int32_t count) {
  if (column_.levels.definition > 0 && !levels_.SkipIfAll(1, count)) {
    const Array<uint32_t> levels(pool_, count);
    levels_.Read(count, levels.data());
    count = static_cast<int32_t>(std::ranges::count(levels, 1));
  }
  values_.Skip(count);
}

VectorPtr ColumnReader::ReadInPage(int32_t count, const Selection& wanted) {
  if (column_.levels.definition == 0 || levels_.SkipIfAll(1, count)) return values_.Read(count, wanted);
  const Array<uint32_t> levels(pool_, count);
  levels_.Read(count, levels.data());
  if (std::ranges::count(levels, 1) == count) return values_.Read(count, wanted);
  return ReadWithNulls(count, wanted, levels.data());
}

VectorPtr ColumnReader::ReadWithNulls(int32_t count, const Selection& wanted, const uint32_t* levels) {
  const Array<int32_t> value_of_row(pool_, count);
  int32_t value_count = 0;
  for (int32_t row = 0; row < count; ++row)
    value_of_row[row] = std::exchange(value_count, value_count + int32_t{levels[row] == 1});
  const Selection present = SelectIf(pool_, wanted.size(), [&](int32_t i) { return levels[wanted[i]] == 1; });
  Selection positions = Selection::All(value_count);
  if (present.size() < value_count) {
    SelectionBuilder builder(pool_, present.size());
    for (int32_t i = 0; i < present.size(); ++i) builder.rows()[i] = value_of_row[wanted[present[i]]];
    positions = builder.Finish(present.size());
  }
  return values_.Spread(values_.Read(value_count, positions), present, wanted.size());
}

}  // namespace stoker::parquet
