#pragma once

#include "formats/file_reader.h"
#include "formats/parquet/metadata.h"
#include "io/byte_cursor.h"

namespace stoker::parquet {

// Bytes, and the buffer that they lie in.
struct PageBytes {
  BufferPtr owner;
  ByteCursor cursor;
};

struct Page {
  // Only a version 2 page keeps its levels apart.
  PageBytes repetition_levels;
  PageBytes definition_levels;
  PageBytes data;
};

bool IsSupported(Compression compression);

// The pages of one column chunk, read through a window so that memory does not grow with the row group.
class PageStream {
 public:
  PageStream(MemoryPool& pool, InputFile& file, const ColumnChunk& chunk, int64_t window_bytes, ReadCounters& counters);

  bool at_end() const { return next_offset_ >= end_offset_; }
  // Passes over the body of the page before, which is then neither read nor decompressed.
  const PageHeader& NextHeader();
  Page ReadBody();

 private:
  // At least `size` bytes from `offset`.
  ByteSpan Fetch(int64_t offset, int64_t size);
  PageBytes Expand(ByteSpan stored, int64_t size, bool is_compressed);

  MemoryPool& pool_;
  InputFile& file_;
  ReadCounters& counters_;
  Compression compression_;
  int64_t window_bytes_;
  int64_t next_offset_;
  int64_t end_offset_;
  PageHeader header_;
  BufferPtr window_;
  int64_t window_offset_ = 0;
};

}  // namespace stoker::parquet
