#include "core/spark_rows.h"

#include <limits>

#include "core/copy.h"

namespace stoker {
namespace {

constexpr int64_t kWord = 8;

// Spark sets aside 16 bytes for every wide decimal, null or not, so that it can update the row in place.
constexpr int64_t kWideDecimalBytes = 16;

// A row is null bits, then a word a field, then the long values. Their word is offset << 32 | length.
struct Field {
  int64_t index;
  int64_t slot;

  Field(size_t index, size_t fields)
      : index(static_cast<int64_t>(index)), slot(NullBytes(fields) + kWord * static_cast<int64_t>(index)) {}

  static int64_t NullBytes(size_t fields) { return RoundUp(static_cast<int64_t>(fields), 64) / 8; }
  bool IsNull(const uint8_t* row) const { return (row[index / 8] >> (index % 8) & 1) != 0; }
  void SetNull(uint8_t* row) const { row[index / 8] |= 1 << (index % 8); }
};

class RowEncoder {
 public:
  RowEncoder(MemoryPool& pool, const Batch& batch) : batch_(batch), rows_(pool, batch.rows), ends_(pool) {}

  void Encode(Array<uint8_t>& target) {
    LayOut(target);
    for (size_t i = 0; i < batch_.columns.size(); ++i) {
      const Vector& column = *batch_.columns[i];
      const Field field(i, batch_.columns.size());
      if (column.type().may_be_wide()) {
        VisitDecimal(column.storage(), [&]<typename T>() { WriteWideDecimals(column.reader<T>(), field); });
      } else if (column.storage() == Storage::kString) {
        WriteStrings(column.reader<StringView>(), field);
      } else {
        VisitNumber(column.storage(), [&]<typename T>() { WriteFixed(column.reader<T>(), field); });
      }
    }
  }

 private:
  void LayOut(Array<uint8_t>& target) {
    const int64_t fixed = Field(batch_.columns.size(), batch_.columns.size()).slot;
    ends_.Resize(batch_.rows, fixed);
    for (const VectorPtr& column : batch_.columns) {
      if (column->type().may_be_wide()) {
        for (int64_t& end : ends_) end += kWideDecimalBytes;
      } else if (column->storage() == Storage::kString) {
        const Reader<StringView> strings = column->reader<StringView>();
        for (int32_t i = 0; i < batch_.rows; ++i) ends_[i] += strings.IsNull(i) ? 0 : RoundUp(strings[i].size(), kWord);
      }
    }
    int64_t total = 0;
    for (const int64_t size : ends_) total += kWord + size;
    if (total > std::numeric_limits<int32_t>::max() - 16) {
      throw UserError(ErrorKind::kOutOfMemory,
                      "A row of " + std::to_string(total) + " bytes is beyond the 2 GB that Spark can hold in one");
    }
    target.Clear();
    target.Resize(total, 0);
    uint8_t* next = target.data();
    for (int32_t i = 0; i < batch_.rows; ++i) {
      Store(next, ends_[i]);
      rows_[i] = next + kWord;
      next += kWord + std::exchange(ends_[i], fixed);
    }
  }

  template <typename T>
  void WriteFixed(Reader<T> values, Field field) {
    uint8_t* const* rows = rows_.data();
    for (int32_t i = 0, size = batch_.rows; i < size; ++i) {
      if (values.IsNull(i)) {
        field.SetNull(rows[i]);
      } else {
        Store(rows[i] + field.slot, values[i]);
      }
    }
  }

  void WriteStrings(Reader<StringView> strings, Field field) {
    for (int32_t i = 0; i < batch_.rows; ++i) {
      if (strings.IsNull(i)) {
        field.SetNull(rows_[i]);
        continue;
      }
      std::memcpy(rows_[i] + ends_[i], strings[i].data(), strings[i].size());
      Store<int64_t>(rows_[i] + field.slot, ends_[i] << 32 | strings[i].size());
      ends_[i] += RoundUp(strings[i].size(), kWord);
    }
  }

  template <typename T>
  void WriteWideDecimals(Reader<T> decimals, Field field) {
    for (int32_t i = 0; i < batch_.rows; ++i) {
      if (decimals.IsNull(i)) field.SetNull(rows_[i]);
      const int32_t length = decimals.IsNull(i) ? 0 : StoreBigEndian(decimals[i], rows_[i] + ends_[i]);
      Store<int64_t>(rows_[i] + field.slot, ends_[i] << 32 | length);
      ends_[i] += kWideDecimalBytes;
    }
  }

  const Batch& batch_;
  Array<uint8_t*> rows_;
  Array<int64_t> ends_;
};

template <typename T>
T ReadField(const uint8_t* row, Field field) {
  if constexpr (sizeof(T) <= kWord) {
    return Load<T>(row + field.slot);
  } else {
    const auto length = Load<uint32_t>(row + field.slot);
    const uint8_t* bytes = row + Load<uint32_t>(row + field.slot + 4);
    if constexpr (kIsString<T>) {
      return StringView::FromPadded(bytes, length);
    } else {
      return LoadBigEndian(bytes, length);
    }
  }
}

}  // namespace

void EncodeRows(MemoryPool& pool, const Batch& batch, Array<uint8_t>& target) {
  RowEncoder(pool, batch).Encode(target);
}

Batch DecodeRows(MemoryPool& pool, const Schema& schema, const BufferPtr& rows) {
  Array<const uint8_t*> starts(pool);
  for (int64_t offset = 0; offset < rows->size(); offset += kWord + Load<int64_t>(rows->data() + offset)) {
    starts.PushBack(rows->data() + offset + kWord);
  }
  Batch batch{{}, static_cast<int32_t>(starts.size())};
  for (size_t index = 0; index < schema.size(); ++index) {
    const Field field(index, schema.size());
    const MutableVectorPtr column = Vector::Flat(pool, schema[index], batch.rows, schema[index].widest_storage());
    VisitStorage(column->storage(), [&]<typename T>() {
      T* values = column->mutable_values<T>();
      for (int32_t i = 0; i < batch.rows; ++i) {
        const bool is_null = field.IsNull(starts[i]);
        values[i] = is_null ? T{} : ReadField<T>(starts[i], field);
        if (is_null) column->MutableNulls(pool)[i] = 1;
      }
    });
    if (column->storage() == Storage::kString) column->Retain(rows);
    batch.columns.push_back(NarrowIfPossible(pool, column));
  }
  return batch;
}

}  // namespace stoker
