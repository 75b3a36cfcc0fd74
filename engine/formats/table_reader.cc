#include "formats/table_reader.h"

#include "core/copy.h"
#include "core/spark_rows.h"

namespace stoker {
namespace {

BufferPtr NextChunk(MemoryPool& pool, ChunkSource& amendments) {
  BufferPtr chunk = amendments.Next(pool);
  Check(chunk != nullptr, "a split's amendments end early");
  return chunk;
}

}  // namespace

std::unique_ptr<FileReader> TableReader::Open(MemoryPool& pool, ChunkSource& amendments, const ReadRequest& request,
                                              const DeleteKeys& keys, const Opener& open, std::function<void()> poll) {
  auto reader = std::make_unique<TableReader>(pool, request, std::move(poll));
  reader->ReadConstants(amendments);
  reader->file_ = open(reader->request_);
  if (reader->file_ == nullptr) return nullptr;
  reader->ReadDeletes(amendments, keys);
  return reader;
}

void TableReader::ReadConstants(ChunkSource& amendments) {
  Schema types = request_.types;
  types.emplace_back(TypeKind::kBinary);
  constants_ = DecodeRows(pool_, types, NextChunk(pool_, amendments));
  const StringView origins = constants_.columns.back()->reader<StringView>()[0];
  for (const char origin : origins.view()) origins_.push_back(static_cast<Origin>(origin));
  for (int32_t column = 0; column < std::ssize(request_.types); ++column) {
    if (origins_.at(column) == Origin::kFileOrDefault) {
      request_.defaults[column] = constants_.columns[column];
    } else if (origins_[column] != Origin::kFile) {
      // The file's statistics are not those of the column.
      request_.predicate_columns.erase(column);
    }
  }
}

void TableReader::ReadDeletes(ChunkSource& amendments, const DeleteKeys& keys) {
  deleted_rows_ = NextChunk(pool_, amendments);
  for (const std::vector<int32_t>& columns : keys) {
    Schema types;
    for (const int32_t column : columns) types.push_back(request_.types.at(column));
    std::unique_ptr<KeyTable> values = KeyTable::Create(pool_, types);
    for (BufferPtr run = NextChunk(pool_, amendments); run->size() > 0; run = NextChunk(pool_, amendments)) {
      poll_();
      const Batch deleted = DecodeRows(pool_, types, run);
      values->Insert(deleted, Array<int32_t>(pool_, deleted.rows).data());
    }
    if (values->size() > 0) deleted_keys_.push_back({columns, std::move(values)});
  }
}

int32_t TableReader::NextBatch() {
  const auto marks = std::ranges::find(origins_, Origin::kDeleted);
  for (;; poll_()) {
    whole_columns_.clear();
    const int32_t rows = file_->NextBatch();
    kept_ = Selection::All(rows);
    if (rows == 0 || (deleted_rows_->size() == 0 && deleted_keys_.empty() && marks == origins_.end())) return rows;
    const MutableVectorPtr is_deleted = Vector::Flat(pool_, TypeKind::kBoolean, rows);
    MarkDeleted(rows, is_deleted->mutable_values<uint8_t>());
    if (marks == origins_.end()) {
      kept_ = Selection::WhereNot(pool_, is_deleted->values<uint8_t>(), rows);
    } else {
      whole_columns_[static_cast<int32_t>(marks - origins_.begin())] = is_deleted;
    }
    if (!kept_.empty()) return kept_.size();
  }
}

void TableReader::MarkDeleted(int32_t rows, uint8_t* is_deleted) {
  const int64_t first = file_->RowsBeforeBatch();
  const uint8_t* bits = deleted_rows_->data();
  const int64_t listed = std::clamp<int64_t>(8 * deleted_rows_->size() - first, 0, rows);
  for (int64_t row = 0; row < listed; ++row) is_deleted[row] = bits[(first + row) >> 3] >> ((first + row) & 7) & 1;
  std::fill(is_deleted + listed, is_deleted + rows, 0);
  for (const auto& [columns, values] : deleted_keys_) {
    Batch keys{{}, rows};
    for (const int32_t column : columns) {
      if (!whole_columns_.contains(column)) whole_columns_[column] = ReadAmended(column, Selection::All(rows));
      keys.columns.push_back(whole_columns_[column]);
    }
    const Array<int32_t> ids(pool_, rows);
    values->Find(pool_, keys, ids.data());
    for (int32_t row = 0; row < rows; ++row) is_deleted[row] |= ids[row] == KeyTable::kAbsent ? 0 : 1;
  }
}

VectorPtr TableReader::Read(int32_t column, const Selection& rows) {
  const Selection of_file = kept_.Pick(pool_, rows);
  const auto whole = whole_columns_.find(column);
  return whole == whole_columns_.end() ? ReadAmended(column, of_file) : Select(pool_, whole->second, of_file);
}

VectorPtr TableReader::ReadAmended(int32_t column, const Selection& rows) {
  const Origin origin = origins_[column];
  if (origin == Origin::kFile || origin == Origin::kFileOrDefault) return file_->Read(column, rows);
  const VectorPtr& constant = constants_.columns[column];
  VectorPtr supplied = origin == Origin::kFileOrCount
                           ? Counted(constant->values<int64_t>()[0] + file_->RowsBeforeBatch(), rows)
                           : Vector::Constant(constant, rows.size());
  if (origin == Origin::kConstant) return supplied;
  const VectorPtr stored = file_->Read(column, rows);
  const Selection present = SelectIf(pool_, rows.size(), [&](int32_t row) { return !stored->IsNull(row); });
  if (present.empty()) return supplied;
  const std::array<Placement, 2> both = {
      {{supplied, Selection::All(rows.size())}, {Select(pool_, stored, present), present}}};
  return Assemble(pool_, stored->type(), rows.size(), both);
}

VectorPtr TableReader::Counted(int64_t first, const Selection& rows) const {
  const MutableVectorPtr numbers = Vector::Flat(pool_, TypeKind::kLong, rows.size());
  auto* values = numbers->mutable_values<int64_t>();
  for (int32_t i = 0; i < rows.size(); ++i) values[i] = first + rows[i];
  return numbers;
}

}  // namespace stoker
