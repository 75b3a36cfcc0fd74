#pragma once

#include "core/batch.h"

namespace stoker {

// Serializes rows as the blocks of block_format.h.
class BlockWriter {
 public:
  explicit BlockWriter(MemoryPool& pool) : pool_(pool), block_(pool), bytes_(pool), integers_(pool), codes_(pool) {}

  // One block of the given rows, valid until the next call.
  ByteSpan Write(const Batch& batch, int32_t offset, int32_t rows);

  // Passes `consume` the given rows in blocks of a bounded size, each with its row count.
  template <typename Consumer>
  void WriteBounded(const Batch& batch, int32_t offset, int32_t rows, Consumer consume) {
    for (const int32_t end = offset + rows; offset < end;) {
      const int32_t count = RowsOfNextBlock(batch, offset, end - offset);
      consume(Write(batch, offset, count), count);
      offset += count;
    }
  }

 private:
  static int32_t RowsOfNextBlock(const Batch& batch, int32_t offset, int32_t rows);

  void WriteColumn(const VectorPtr& column, int32_t offset, int32_t rows);
  bool TryWriteDictionary(const Vector& column, int32_t offset, int32_t rows);
  void WriteFlags(const Vector& column, int32_t offset, int32_t rows, uint8_t flags);
  void WriteStrings(Reader<StringView> strings, int32_t offset, int32_t rows);
  void WriteBytes(ByteSpan bytes);

  template <typename T>
  void WriteIntegers(const T* values, int32_t count);

  // Room for up to `bytes` more, of which Commit keeps what was used.
  uint8_t* Claim(int64_t bytes) { return block_.Extend(bytes); }
  void Commit(const uint8_t* end) { block_.Resize(end - block_.data()); }

  MemoryPool& pool_;
  Array<uint8_t> block_;
  Array<uint8_t> bytes_;
  Array<int32_t> integers_;
  Array<int32_t> codes_;
  int64_t expanded_bytes_ = 0;
};

}  // namespace stoker
