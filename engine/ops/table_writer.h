#pragma once

#include <limits>

#include "ops/file_writer.h"

namespace stoker {

struct TableWriterSpec {
  // Its last `measured_columns` columns are not written. They are doubles, of which the table wants exact bounds.
  WriterSpec files;
  int32_t measured_columns = 0;

  // Of the columns after the keys, if there are any. A row whose first is true goes to the host and into no file.
  Schema passed_types;
};

// A FileWriter for a table format. Its rows go on with a binary and the passed columns. If a file has just ended, the
// binary has three 8-byte values for each measured column: its number of NaNs, and the least and greatest other value.
class TableWriter final : public Operator {
 public:
  TableWriter(OperatorContext& context, TableWriterSpec spec);

  void Push(Batch input) override;
  void Finish() override { files_.Finish(); }
  std::optional<Batch> Pull() override;
  int64_t SpillableBytes() const override { return files_.SpillableBytes(); }
  void Spill() override { files_.Spill(); }

  // With both bounds NaN if there is no other value.
  struct Measure {
    int64_t nans = 0;
    double min = std::numeric_limits<double>::quiet_NaN();
    double max = std::numeric_limits<double>::quiet_NaN();
  };

 private:
  WriterSpec Measuring(const TableWriterSpec& spec);
  void AppendNulls(Batch& batch, const Schema& types) const;

  Schema report_types_;
  Schema passed_types_;
  FileWriter files_;
  std::optional<Batch> passed_;
  std::vector<Measure> of_ended_file_;
};

}  // namespace stoker
