#include "formats/parquet/column_reader.h"

#include "core/batch.h"
#include "core/copy.h"
#include "core/simd.h"
#include "formats/parquet/transcode.h"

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
    const PageHeader& header = pages_.NextHeader();
    if (header.type == PageType::kDictionary) {
      PageBytes entries = pages_.ReadBody().data;
      CheckFile(header.values <= entries.cursor.remaining(), "a dictionary is smaller than its header says");
      dictionary_ = column_.decode(pool_, entries, header.values, Selection::All(header.values));
      dictionary_entries_ = header.values;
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
  page_ = pages_.ReadBody();
  ByteCursor& data = page_.data.cursor;
  levels_ = RleDecoder({}, 0);
  if (column_.element.repetition == Repetition::kOptional) {
    CheckFile(header.level_encoding == PageEncoding::kRle,
              "a page's levels have an encoding that its chunk does not list");
    if (header.type == PageType::kData) {
      page_.definition_levels = {page_.data.owner, ByteCursor(data.TakeSpan(data.Read<uint32_t>()))};
    }
    levels_ = RleDecoder(page_.definition_levels.cursor.rest(), 1);
  }
  page_has_codes_ =
      header.encoding == PageEncoding::kPlainDictionary || header.encoding == PageEncoding::kRleDictionary;
  if (page_has_codes_) {
    CheckFile(dictionary_ != nullptr, "a page refers to a dictionary that is missing");
    const int32_t width = data.remaining() == 0 ? 0 : data.Read<uint8_t>();
    codes_ = RleDecoder(data.rest(), width);
  } else {
    page_.data = ToPlain(pool_, column_.element, header.encoding, page_.data, header.values);
  }
}

void ColumnReader::SkipInPage(int32_t count) {
  if (column_.element.repetition == Repetition::kOptional && !levels_.SkipIfAll(1, count)) {
    const Array<uint32_t> levels(pool_, count);
    levels_.Read(count, levels.data());
    count = static_cast<int32_t>(std::ranges::count(levels, 1));
  }
  if (page_has_codes_) {
    codes_.Skip(count);
  } else {
    column_.decode(pool_, page_.data, count, Selection::All(0));
  }
}

VectorPtr ColumnReader::ReadInPage(int32_t count, const Selection& wanted) {
  if (column_.element.repetition != Repetition::kOptional || levels_.SkipIfAll(1, count))
    return ReadValues(count, wanted);
  const Array<uint32_t> levels(pool_, count);
  levels_.Read(count, levels.data());
  if (std::ranges::count(levels, 1) == count) return ReadValues(count, wanted);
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
  const Placement values{ReadValues(value_count, positions), present};
  if (present.is_all()) return values.values;
  if (!values.values->is_dictionary()) return Assemble(pool_, column_.type, wanted.size(), {&values, 1});

  SelectionBuilder codes(pool_, wanted.size());
  std::fill_n(codes.rows(), wanted.size(), dictionary_entries_);
  for (int32_t i = 0; i < present.size(); ++i) codes.rows()[present[i]] = values.values->indices()[i];
  return Vector::Dictionary(DictionaryWithNull(), codes.Finish(wanted.size()));
}

// Added only when a null is met, since a vector that cannot have nulls takes the faster loops.
VectorPtr ColumnReader::DictionaryWithNull() {
  if (dictionary_->size() == dictionary_entries_) {
    const std::array<VectorPtr, 2> parts = {dictionary_, Vector::Null(pool_, column_.type)};
    dictionary_ = Concatenate(pool_, column_.type, parts);
  }
  return dictionary_;
}

VectorPtr ColumnReader::ReadValues(int32_t count, const Selection& wanted) {
  if (!page_has_codes_) return column_.decode(pool_, page_.data, count, wanted);
  SelectionBuilder builder(pool_, count);
  codes_.Read(count, reinterpret_cast<uint32_t*>(builder.rows()));
  const Selection codes = builder.Finish(count).Pick(pool_, wanted);
  const uint32_t greatest = Vectorized([rows = codes.rows(), size = codes.size()] {
    uint32_t most = 0;
    for (int32_t i = 0; i < size; ++i) most = std::max(most, static_cast<uint32_t>(rows[i]));
    return most;
  });
  CheckFile(codes.empty() || greatest < static_cast<uint32_t>(dictionary_entries_), "a code is beyond its dictionary");
  const VectorPtr values = Vector::Dictionary(dictionary_, codes);
  // Numbers are compared and added faster than their codes are followed.
  return values->storage() == Storage::kString ? values : Flatten(pool_, values);
}

}  // namespace stoker::parquet
