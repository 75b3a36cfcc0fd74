#pragma once

#include "io/block_reader.h"
#include "io/block_writer.h"

namespace stoker {

// Rows that have left memory, as blocks in a spill file.
class SpilledBatches {
 public:
  SpilledBatches(Schema schema, std::unique_ptr<SpillFile> file) : schema_(std::move(schema)), file_(std::move(file)) {}

  void Append(BlockWriter& writer, const Batch& batch, int32_t offset, int32_t rows) {
    writer.WriteBounded(batch, offset, rows, [&](ByteSpan block, int32_t) { file_->Append(block); });
    rows_ += rows;
  }

  // The reader must not outlive this object.
  BlockReader Read(MemoryPool& pool) const { return {pool, schema_, file_->Read()}; }

  int64_t rows() const { return rows_; }

 private:
  Schema schema_;
  std::unique_ptr<SpillFile> file_;
  int64_t rows_ = 0;
};

}  // namespace stoker
