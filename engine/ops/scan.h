#pragma once

#include "expr/filter_order.h"
#include "formats/table_reader.h"
#include "ops/operator.h"

namespace stoker {

struct ScanSpec {
  struct Format {
    FileFormat open;
    bool verifies;
  };

  int32_t input = 0;
  std::vector<Format> formats;
  ReadRequest request;

  // These columns follow the file's.
  Schema partition_types;

  // For a table format. The request's last columns are not output.
  int32_t hidden_columns = 0;
  DeleteKeys delete_keys;

  // None can fail.
  Expressions conjuncts;
};

// Reads file splits. The columns that filters need are decoded first, and the others only for the rows that pass.
class Scan final : public Operator {
 public:
  Scan(OperatorContext& context, ScanSpec spec);

  std::optional<Batch> Pull() override;
  void OfferFilter(int32_t column, const ColumnFilterPtr& filter) override;

 private:
  // A conjunct, or a filter from a join on one column.
  struct Test {
    std::set<int32_t> columns;
    ExpressionPtr conjunct;
    ColumnFilterPtr offered;
  };

  bool OpenNextSplit();
  std::unique_ptr<FileReader> OpenFile();
  Batch ReadBatch(int32_t rows);
  Selection Apply(int32_t test, Batch& batch, const Selection& alive);
  void Load(int32_t column, Batch& batch, const Selection& alive);

  ScanSpec spec_;
  Schema schema_;
  std::vector<Test> tests_;
  FilterOrder order_;
  int64_t batches_ = 0;
  ReadCounters counters_;

  std::unique_ptr<SplitSource> splits_;
  std::optional<FileSplit> split_;
  Batch partition_values_;
  std::unique_ptr<FileReader> reader_;
};

}  // namespace stoker
