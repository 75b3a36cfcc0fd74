#pragma once

#include "formats/parquet/column.h"
#include "formats/parquet/rle_decoder.h"

namespace stoker::parquet {

// The values of one column chunk's pages, which leave out the nulls. Strings stay in the chunk's dictionary.
class ValueDecoder {
 public:
  ValueDecoder(MemoryPool& pool, const Column& column) : pool_(pool), column_(column) {}

  void SetDictionary(const PageHeader& header, PageBytes entries);
  void OpenPage(const PageHeader& header, PageBytes values);
  void ClosePage() { page_ = {}; }

  // These consume `count` values of the open page.
  VectorPtr Read(int32_t count, const Selection& wanted);
  void Skip(int32_t count);

  // A vector of `size` rows, with values that were just read at the `present` ones, and nulls at the others.
  VectorPtr Spread(const VectorPtr& values, const Selection& present, int32_t size);

 private:
  MemoryPool& pool_;
  const Column& column_;
  VectorPtr dictionary_;
  int32_t dictionary_entries_ = 0;

  PageBytes page_;
  bool page_has_codes_ = false;
  RleDecoder codes_;
};

// The decoder of one kind of levels. A version 1 page has them in front of its values, after their length.
RleDecoder OpenLevels(const PageHeader& header, int32_t max_level, PageBytes& levels, PageBytes& values);

}  // namespace stoker::parquet
