#pragma once

#include "formats/parquet/plain_decoder.h"
#include "formats/parquet/rle_decoder.h"

namespace stoker::parquet {

// A top-level column of a file, and how to read it as one of Spark's types.
struct Column {
  SchemaElement element;
  Type type;
  PlainDecoder decode;

  // Among the leaves of the file's schema, which is the order of a row group's chunks.
  size_t leaf;
};

// Decodes one column chunk, front to back. Strings stay in the chunk's dictionary.
class ColumnReader {
 public:
  ColumnReader(MemoryPool& pool, const Column& column, PageStream pages)
      : pool_(pool), column_(column), pages_(std::move(pages)) {}

  // The `wanted` rows, which ascend and count from `first_row`. They come after all that were read before.
  VectorPtr Read(int64_t first_row, const Selection& wanted);

 private:
  void SeekTo(int64_t row);
  void OpenDataPage(const PageHeader& header);

  // These consume `count` rows or values of the open page.
  VectorPtr ReadInPage(int32_t count, const Selection& wanted);
  VectorPtr ReadWithNulls(int32_t count, const Selection& wanted, const uint32_t* levels);
  VectorPtr ReadValues(int32_t count, const Selection& wanted);
  void SkipInPage(int32_t count);

  VectorPtr DictionaryWithNull();

  MemoryPool& pool_;
  const Column& column_;
  PageStream pages_;
  int64_t next_row_ = 0;
  int32_t rows_left_in_page_ = 0;

  VectorPtr dictionary_;
  int32_t dictionary_entries_ = 0;

  Page page_;
  bool page_has_codes_ = false;
  RleDecoder levels_;
  RleDecoder codes_;
};

}  // namespace stoker::parquet
