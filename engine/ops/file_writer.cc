#include "ops/file_writer.h"

#include <ranges>

#include "core/copy.h"

namespace stoker {

FileWriter::FileWriter(OperatorContext& context, WriterSpec spec)
    : Operator(context), spec_(std::move(spec)), file_(context.host) {
  for (int32_t key = 0; key < std::ssize(spec_.key_types); ++key) key_columns_.push_back({spec_.columns + key});
}

std::optional<Batch> FileWriter::Pull() {
  if (rest_.rows == 0) {
    rest_ = {};
    if (!input_ended_ || std::exchange(is_done_, true)) return std::nullopt;
    EndFile();
    Batch no_keys;
    for (const Type type : spec_.key_types) no_keys.columns.push_back(Vector::Null(pool(), type));
    return Report(std::move(no_keys), SingleValue(pool(), TypeKind::kLong, total_rows_));
  }
  const int32_t count = RowsForFile();
  if (count == 0) return StartFile();
  // Only now has the host opened the file.
  if (encoder_ == nullptr) encoder_ = spec_.make_encoder(pool(), file_, context().host);
  if (group_rows_ == 0) bytes_before_group_ = pool().used();
  Batch rows = TakeFirst(rest_, count);
  rows.columns.resize(spec_.columns);
  encoder_->Write(rows);
  group_rows_ += count;
  file_rows_ += count;
  total_rows_ += count;
  if (SpillableBytes() >= std::min(spec_.group_bytes, spec_.max_file_bytes - file_.bytes)) Spill();
  return Batch{};
}

int32_t FileWriter::RowsForFile() const {
  // A group takes less in the file than in memory, so filling the last of it would take ever smaller groups.
  if (keys_.rows == 0 || file_.bytes > spec_.max_file_bytes / 10 * 9) return 0;
  const auto most = static_cast<int32_t>(std::min<int64_t>({rest_.rows, kBatchRows, spec_.max_file_rows - file_rows_}));
  const auto rows = std::views::iota(0, most);
  const auto has_keys = [&](int32_t row) { return CompareRows(key_columns_, keys_, 0, rest_, row) == 0; };
  const bool checks_each = spec_.checks_each_key && !key_columns_.empty();
  const auto end =
      checks_each ? std::ranges::find_if_not(rows, has_keys) : std::ranges::partition_point(rows, has_keys);
  return static_cast<int32_t>(end - rows.begin());
}

Batch FileWriter::StartFile() {
  EndFile();
  keys_ = {std::vector<VectorPtr>(spec_.columns), 1};
  for (const SortKey key : key_columns_)
    keys_.columns.push_back(Compact(pool(), Vector::Slice(rest_.columns[key.column], 0, 1)));
  return Report({{keys_.columns.begin() + spec_.columns, keys_.columns.end()}}, Vector::Null(pool(), TypeKind::kLong));
}

void FileWriter::EndFile() {
  if (encoder_ == nullptr) return;
  Spill();
  encoder_->WriteFooter();
  encoder_ = nullptr;
  file_rows_ = 0;
  file_.bytes = 0;
}

void FileWriter::Spill() {
  if (std::exchange(group_rows_, 0) > 0) encoder_->EndGroup();
}

Batch FileWriter::Report(Batch keys, VectorPtr rows) {
  keys.columns.push_back(std::move(rows));
  keys.rows = 1;
  return keys;
}

}  // namespace stoker
