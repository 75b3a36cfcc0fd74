#pragma once

#include "formats/file_reader.h"
#include "formats/parquet/column.h"

namespace stoker::parquet {

struct SchemaMatch {
  // One for each requested column.
  std::vector<Field> fields;
  std::vector<Column> columns;
};

// Finds the requested columns in a file. Empty if only Spark's reader has the rules for one of them.
std::optional<SchemaMatch> MatchSchema(const Footer& footer, const ReadRequest& request);

}  // namespace stoker::parquet
