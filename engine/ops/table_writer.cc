#include "ops/table_writer.h"

#include <cmath>

#include "formats/value_bounds.h"

namespace stoker {
namespace {

class MeasuringEncoder final : public FileEncoder {
 public:
  using Measures = std::vector<TableWriter::Measure>;

  MeasuringEncoder(MemoryPool& pool, std::unique_ptr<FileEncoder> file, int32_t columns, Measures& result)
      : pool_(pool), file_(std::move(file)), measures_(columns), bounds_(columns), result_(result) {}

  void Write(const Batch& rows) override {
    const size_t written = rows.columns.size() - measures_.size();
    for (size_t i = 0; i < measures_.size(); ++i) Include(i, rows.columns[written + i]);
    Batch rest = rows;
    rest.columns.resize(written);
    file_->Write(rest);
  }

  void EndGroup() override { file_->EndGroup(); }

  void WriteFooter() override {
    file_->WriteFooter();
    for (size_t i = 0; i < measures_.size(); ++i) {
      if (bounds_[i].empty()) continue;
      measures_[i].min = bounds_[i].min().values<double>()[0];
      measures_[i].max = bounds_[i].max().values<double>()[0];
    }
    result_ = measures_;
  }

 private:
  void Include(size_t column, const VectorPtr& values) {
    const Reader<double> reals = values->reader<double>();
    int64_t nans = 0;
    const Selection numbers = SelectIf(pool_, values->size(), [&](int32_t row) {
      if (reals.IsNull(row)) return false;
      nans += std::isnan(reals[row]) ? 1 : 0;
      return !std::isnan(reals[row]);
    });
    measures_[column].nans += nans;
    bounds_[column].Include(pool_, *Select(pool_, values, numbers));
  }

  MemoryPool& pool_;
  std::unique_ptr<FileEncoder> file_;
  Measures measures_;
  std::vector<ValueBounds> bounds_;
  Measures& result_;
};

}  // namespace

TableWriter::TableWriter(OperatorContext& context, TableWriterSpec spec)
    : Operator(context),
      report_types_(spec.files.key_types),
      passed_types_(std::move(spec.passed_types)),
      files_(context, Measuring(spec)) {
  report_types_.insert(report_types_.end(), {TypeKind::kLong, TypeKind::kBinary});
}

WriterSpec TableWriter::Measuring(const TableWriterSpec& spec) {
  WriterSpec files = spec.files;
  files.checks_each_key = true;
  files.make_encoder = [this, make = spec.files.make_encoder, columns = spec.measured_columns](
                           MemoryPool& pool, OutputFile& file, HostCalendar& calendar) {
    return std::make_unique<MeasuringEncoder>(pool, make(pool, file, calendar), columns, of_ended_file_);
  };
  return files;
}

void TableWriter::Push(Batch input) {
  if (!passed_types_.empty()) {
    const auto first_passed = input.columns.end() - std::ssize(passed_types_);
    const Batch passed{{first_passed, input.columns.end()}, input.rows};
    input.columns.erase(first_passed, input.columns.end());
    const Reader<int8_t> flags = passed.columns[0]->reader<int8_t>();
    const auto rows_with = [&](bool flag) {
      return SelectIf(pool(), passed.rows, [&](int32_t row) { return (flags[row] != 0) == flag; });
    };
    if (const Selection rows = rows_with(true); !rows.empty()) {
      passed_ = Batch{{}, rows.size()};
      AppendNulls(*passed_, report_types_);
      for (const VectorPtr& column : passed.columns) passed_->columns.push_back(Select(pool(), column, rows));
      input = Select(pool(), input, rows_with(false));
    }
  }
  if (input.rows > 0) files_.Push(std::move(input));
}

std::optional<Batch> TableWriter::Pull() {
  if (passed_) return std::exchange(passed_, std::nullopt);
  std::optional<Batch> report = files_.Pull();
  if (!report || report->rows == 0) return report;
  const std::vector<Measure> measures = std::exchange(of_ended_file_, {});
  const std::string_view bytes(reinterpret_cast<const char*>(measures.data()), measures.size() * sizeof(Measure));
  report->columns.push_back(SingleValue(pool(), TypeKind::kBinary, bytes.empty() ? StringView() : StringView(bytes)));
  AppendNulls(*report, passed_types_);
  return report;
}

void TableWriter::AppendNulls(Batch& batch, const Schema& types) const {
  for (const Type type : types) batch.columns.push_back(Vector::Constant(Vector::Null(pool(), type), batch.rows));
}

}  // namespace stoker
