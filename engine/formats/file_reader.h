#pragma once

#include "core/host.h"
#include "core/range_predicate.h"

namespace stoker {

// What the scan wants of a split.
struct ReadRequest {
  // Of the columns and of the fields of their structs, depth first. Any after those are ignored.
  std::vector<std::string> names;
  Schema types;
  bool case_sensitive = false;
  RangePredicate predicate;
};

struct ReadCounters {
  int64_t bytes_read = 0;
  int64_t skipped_row_groups = 0;
};

// Reads a split a batch at a time, and within a batch only the columns and rows that are asked for.
class FileReader {
 public:
  virtual ~FileReader() = default;

  // The rows of the next batch. 0 at the end.
  virtual int32_t NextBatch() = 0;

  // At most once a batch for each column. `rows` ascend.
  virtual VectorPtr Read(int32_t column, const Selection& rows) = 0;
};

// Gives null for a split that is better left to Spark's reader, which then also reports what may be wrong with it.
using FileFormat =
    std::function<std::unique_ptr<FileReader>(MemoryPool&, FileSplit&, const ReadRequest&, ReadCounters&)>;

}  // namespace stoker
