#include "core/nested.h"

#include "core/copy.h"
#include "core/spark_rows.h"

namespace stoker {
namespace {

// Lays out stretches of a vector as arrays.
class ArrayWriter {
 public:
  ArrayWriter(MemoryPool& pool, Type type, const VectorPtr& values)
      : values_(type.may_be_wide() ? Widen(pool, values) : values),
        slot_bytes_(type.kind == TypeKind::kNull ? kWordBytes
                                                 : std::min<int64_t>(WidthOf(values_->storage()), kWordBytes)) {}

  void AddSizes(std::span<const int32_t> offsets, int64_t* sizes) const {
    VisitStorage(values_->storage(), [&]<typename T>() {
      const Reader<T> values = values_->reader<T>();
      for (size_t row = 0; row + 1 < offsets.size(); ++row) {
        sizes[row] += FixedBytes(offsets[row + 1] - offsets[row]);
        if constexpr (sizeof(T) > kWordBytes) {
          for (int32_t i = offsets[row]; i < offsets[row + 1]; ++i) {
            if (!values.IsNull(i)) sizes[row] += RoundUp(LengthOf(values[i]), kWordBytes);
          }
        }
      }
    });
  }

  // To zeroed memory. Moves each target past its array.
  void Write(std::span<const int32_t> offsets, uint8_t** targets) const {
    VisitStorage(values_->storage(), [&]<typename T>() {
      const Reader<T> values = values_->reader<T>();
      for (size_t row = 0; row + 1 < offsets.size(); ++row) {
        targets[row] += WriteOne(values, offsets[row], offsets[row + 1] - offsets[row], targets[row]);
      }
    });
  }

 private:
  int64_t FixedBytes(int64_t count) const {
    return kWordBytes + NullBitBytes(count) + RoundUp(count * slot_bytes_, kWordBytes);
  }

  static int64_t LengthOf(const StringView& value) { return value.size(); }
  static int64_t LengthOf(Int128 value) {
    std::array<uint8_t, sizeof(Int128)> bytes{};
    return StoreBigEndian(value, bytes.data());
  }

  static int64_t WriteLong(const StringView& value, uint8_t* target) {
    std::memcpy(target, value.data(), value.size());
    return value.size();
  }
  static int64_t WriteLong(Int128 value, uint8_t* target) { return StoreBigEndian(value, target); }

  template <typename T>
  int64_t WriteOne(Reader<T> values, int32_t first, int32_t count, uint8_t* array) const {
    Store<int64_t>(array, count);
    uint8_t* slot = array + kWordBytes + NullBitBytes(count);
    int64_t end = FixedBytes(count);
    for (int32_t i = 0; i < count; ++i, slot += slot_bytes_) {
      if (values.IsNull(first + i)) {
        array[kWordBytes + i / 8] |= 1 << (i % 8);
      } else if constexpr (sizeof(T) <= kWordBytes) {
        Store(slot, values[first + i]);
      } else {
        const int64_t length = WriteLong(values[first + i], array + end);
        Store<int64_t>(slot, end << 32 | length);
        end += RoundUp(length, kWordBytes);
      }
    }
    return end;
  }

  VectorPtr values_;
  int64_t slot_bytes_;
};

// Zeroed room for values of given sizes.
class PackedValues {
 public:
  PackedValues(MemoryPool& pool, const Array<int64_t>& sizes) : pool_(pool), starts_(pool), cursors_(pool) {
    int64_t total = 0;
    for (const int64_t size : sizes) {
      CheckValueSize(size);
      total += size;
    }
    bytes_ = AllocateBuffer(pool, total);
    auto* next = static_cast<uint8_t*>(std::memset(bytes_->data(), 0, total));
    for (const int64_t size : sizes) starts_.PushBack(std::exchange(next, next + size));
    std::ranges::copy(starts_, cursors_.Extend(starts_.size()));
  }

  uint8_t* start(int64_t row) const { return starts_[row]; }
  uint8_t** cursors() const { return cursors_.data(); }

  MutableVectorPtr Finish(Type type) const {
    MutableVectorPtr result = Vector::Flat(pool_, type, static_cast<int32_t>(starts_.size()));
    for (int64_t row = 0; row < starts_.size(); ++row) {
      result->mutable_values<StringView>()[row] = StringView::FromPadded(starts_[row], cursors_[row] - starts_[row]);
    }
    result->Retain(bytes_);
    return result;
  }

 private:
  MemoryPool& pool_;
  BufferPtr bytes_;
  Array<uint8_t*> starts_;
  Array<uint8_t*> cursors_;
};

bool HasNullBits(const StringView& array) {
  const uint8_t* bits = BytesOf(array) + kWordBytes;
  for (int64_t offset = 0, end = NullBitBytes(ArrayView(array).size()); offset < end; offset += kWordBytes) {
    if (Load<uint64_t>(bits + offset) != 0) return true;
  }
  return false;
}

VectorPtr HalfOfMaps(MemoryPool& pool, const VectorPtr& maps, size_t half) {
  const MutableVectorPtr result = Vector::Flat(pool, Type::ArrayOf(maps->type().child(half)), maps->size());
  const Reader<StringView> values = maps->reader<StringView>();
  for (int32_t row = 0; row < maps->size(); ++row) {
    StringView& array = result->mutable_values<StringView>()[row] = StringView{};
    if (!values.IsNull(row)) array = half == 0 ? MapView(values[row]).key_array() : MapView(values[row]).value_array();
  }
  CopyNulls(pool, *maps, *result);
  result->RetainStringsOf(maps);
  return result;
}

}  // namespace

Elements UnpackArray(MemoryPool& pool, const VectorPtr& arrays) {
  const int32_t rows = arrays->size();
  const Reader<StringView> packed = arrays->reader<StringView>();
  Array<int32_t> offsets(pool, rows + 1, 0);
  int64_t total = 0;
  for (int32_t row = 0; row < rows; ++row) {
    total += packed.IsNull(row) ? 0 : ArrayView(packed[row]).size();
    offsets[row + 1] = static_cast<int32_t>(total);
  }
  CheckValueSize(total);
  const Type type = arrays->type().child(0);
  const MutableVectorPtr values = Vector::Flat(pool, type, offsets[rows], type.widest_storage());
  VisitStorage(values->storage(), [&]<typename T>() {
    T* next = values->mutable_values<T>();
    for (int32_t row = 0; row < rows; ++row) {
      if (packed.IsNull(row)) continue;
      const ArrayView array(packed[row]);
      if (!HasNullBits(packed[row])) {
        for (int32_t i = 0; i < array.size(); ++i) next[i] = array.Get<T>(i);
        next += array.size();
        continue;
      }
      for (int32_t i = 0; i < array.size(); ++i) {
        *next++ = array.IsNull(i) ? T{} : array.Get<T>(i);
        if (array.IsNull(i)) values->MutableNulls(pool)[offsets[row] + i] = 1;
      }
    }
    if constexpr (kIsString<T>) values->RetainStringsOf(arrays);
  });
  return {std::move(offsets), NarrowIfPossible(pool, values)};
}

Entries UnpackMap(MemoryPool& pool, const VectorPtr& maps) {
  Elements keys = UnpackArray(pool, MapKeys(pool, maps));
  return {std::move(keys.offsets), keys.values, UnpackArray(pool, MapValues(pool, maps)).values};
}

VectorPtr UnpackField(MemoryPool& pool, const VectorPtr& structs, int32_t field) {
  const Reader<StringView> packed = structs->reader<StringView>();
  const Array<const uint8_t*> starts(pool, structs->size());
  for (int32_t row = 0; row < structs->size(); ++row) starts[row] = packed.IsNull(row) ? nullptr : BytesOf(packed[row]);
  const MutableVectorPtr values = DecodeField(pool, structs->type().children(), field, starts.span());
  if (values->storage() == Storage::kString) values->RetainStringsOf(structs);
  return NarrowIfPossible(pool, values);
}

VectorPtr MapKeys(MemoryPool& pool, const VectorPtr& maps) { return HalfOfMaps(pool, maps, 0); }
VectorPtr MapValues(MemoryPool& pool, const VectorPtr& maps) { return HalfOfMaps(pool, maps, 1); }

MutableVectorPtr PackArray(MemoryPool& pool, Type type, std::span<const int32_t> offsets, const VectorPtr& values) {
  const ArrayWriter writer(pool, type.child(0), values);
  const Array<int64_t> sizes(pool, std::ssize(offsets) - 1, 0);
  writer.AddSizes(offsets, sizes.data());
  const PackedValues packed(pool, sizes);
  writer.Write(offsets, packed.cursors());
  return packed.Finish(type);
}

MutableVectorPtr PackMap(MemoryPool& pool, Type type, std::span<const int32_t> offsets, const VectorPtr& keys,
                         const VectorPtr& values) {
  const int64_t rows = std::ssize(offsets) - 1;
  const ArrayWriter key_writer(pool, type.child(0), keys);
  const ArrayWriter value_writer(pool, type.child(1), values);
  const Array<int64_t> sizes(pool, rows, kWordBytes);
  key_writer.AddSizes(offsets, sizes.data());
  value_writer.AddSizes(offsets, sizes.data());

  const PackedValues packed(pool, sizes);
  uint8_t** cursors = packed.cursors();
  for (int64_t row = 0; row < rows; ++row) cursors[row] += kWordBytes;
  key_writer.Write(offsets, cursors);
  for (int64_t row = 0; row < rows; ++row)
    Store<int64_t>(packed.start(row), cursors[row] - packed.start(row) - kWordBytes);
  value_writer.Write(offsets, cursors);
  return packed.Finish(type);
}

MutableVectorPtr PackStruct(MemoryPool& pool, Type type, const Batch& fields) {
  const auto rows = std::make_shared<Array<uint8_t>>(pool);
  EncodeRows(pool, fields, *rows);
  MutableVectorPtr result = Vector::Flat(pool, type, fields.rows);
  const uint8_t* next = rows->data();
  for (int32_t row = 0; row < fields.rows; ++row) {
    const auto size = Load<uint32_t>(next);
    result->mutable_values<StringView>()[row] = StringView::FromPadded(next + kWordBytes, size);
    next += kWordBytes + size;
  }
  result->Retain(rows);
  return result;
}

void CopyNulls(MemoryPool& pool, const Vector& source, Vector& target) {
  if (source.nulls() == nullptr) return;
  uint8_t* __restrict nulls = target.MutableNulls(pool);
  const Reader<uint8_t> flags = source.reader<uint8_t>();
  for (int32_t row = 0, rows = target.size(); row < rows; ++row) nulls[row] |= flags.nulls[flags.IndexOf(row)];
}

}  // namespace stoker
