#include "formats/parquet/value_decoder.h"

#include "core/copy.h"
#include "core/simd.h"
#include "formats/parquet/transcode.h"

namespace stoker::parquet {

void ValueDecoder::SetDictionary(const PageHeader& header, PageBytes entries) {
  CheckFile(header.values <= entries.cursor.remaining(), "a dictionary is smaller than its header says");
  dictionary_ = column_.decode(pool_, entries, header.values, Selection::All(header.values));
  dictionary_entries_ = header.values;
}

void ValueDecoder::OpenPage(const PageHeader& header, PageBytes values) {
  page_has_codes_ =
      header.encoding == PageEncoding::kPlainDictionary || header.encoding == PageEncoding::kRleDictionary;
  if (!page_has_codes_) {
    page_ = ToPlain(pool_, column_.element, header.encoding, std::move(values), header.values);
    return;
  }
  CheckFile(dictionary_ != nullptr, "a page refers to a dictionary that is missing");
  page_ = std::move(values);
  const int32_t width = page_.cursor.remaining() == 0 ? 0 : page_.cursor.Read<uint8_t>();
  codes_ = RleDecoder(page_.cursor.rest(), width);
}

void ValueDecoder::Skip(int32_t count) {
  if (page_has_codes_) {
    codes_.Skip(count);
  } else {
    column_.decode(pool_, page_, count, Selection::All(0));
  }
}

VectorPtr ValueDecoder::Read(int32_t count, const Selection& wanted) {
  if (!page_has_codes_) return column_.decode(pool_, page_, count, wanted);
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

VectorPtr ValueDecoder::Spread(const VectorPtr& values, const Selection& present, int32_t size) {
  if (present.size() == size) return values;
  if (!values->is_dictionary() || values->leaf() != dictionary_) {
    const Placement placement{values, present};
    return Assemble(pool_, column_.type, size, {&placement, 1});
  }
  SelectionBuilder codes(pool_, size);
  std::fill_n(codes.rows(), size, dictionary_entries_);
  for (int32_t i = 0; i < present.size(); ++i) codes.rows()[present[i]] = values->indices()[i];
  // Null is added only when one is met, since a vector that cannot have nulls takes the faster loops.
  if (dictionary_->size() == dictionary_entries_) {
    const std::array<VectorPtr, 2> parts = {dictionary_, Vector::Null(pool_, column_.type)};
    dictionary_ = Concatenate(pool_, column_.type, parts);
  }
  return Vector::Dictionary(dictionary_, codes.Finish(size));
}

RleDecoder OpenLevels(const PageHeader& header, int32_t max_level, PageBytes& levels, PageBytes& values) {
  if (max_level == 0) return {{}, 0};
  if (header.type == PageType::kData)
    levels = {values.owner, ByteCursor(values.cursor.TakeSpan(values.cursor.Read<uint32_t>()))};
  return {levels.cursor.rest(), std::bit_width(static_cast<uint32_t>(max_level))};
}

}  // namespace stoker::parquet
