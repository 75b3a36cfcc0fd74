#include "hash/key_hash.h"

#include "core/simd.h"

namespace stoker {
namespace {

template <typename T>
uint64_t Digest(const T& value) {
  if constexpr (kIsString<T>) {
    return DigestOf(value);
  } else if constexpr (std::is_same_v<T, Int128>) {
    // The same as for 64-bit storage, when the value fits that.
    const auto low = static_cast<int64_t>(value);
    return static_cast<uint64_t>(low) ^ (static_cast<uint64_t>((value >> 64) ^ (low >> 63)) * 0x9E3779B97F4A7C15);
  } else if constexpr (std::is_floating_point_v<T>) {
    return std::bit_cast<uint64_t>(double{value});
  } else {
    return static_cast<uint64_t>(int64_t{value});
  }
}

}  // namespace

void PartitionByKey(const Batch& keys, uint64_t seed, int32_t bits, MemoryPool& pool, int32_t* partitions) {
  const Array<uint64_t> hashes(pool, keys.rows, MixHash(seed));
  for (const VectorPtr& column : keys.columns) {
    VisitStorage(column->storage(), [&]<typename T>() {
      const Reader<T> values = column->reader<T>();
      for (int32_t i = 0; i < keys.rows; ++i)
        hashes[i] = MixHash(hashes[i] + (values.IsNull(i) ? 1 : Digest(values[i])));
    });
  }
  for (int32_t i = 0; i < keys.rows; ++i) partitions[i] = static_cast<int32_t>(hashes[i] >> (64 - bits));
}

IntegerKeys::IntegerKeys(MemoryPool& pool, const Vector& column) : copy_(pool), data_(column.values<int64_t>()) {
  if (column.is_flat() && column.storage() == Storage::kInt64) return;
  copy_.Resize(column.size());
  data_ = copy_.data();
  VisitInteger(column.storage(), [&]<typename T>() {
    const Reader<T> values = column.reader<T>();
    int64_t* __restrict keys = copy_.data();
    for (int32_t i = 0, size = column.size(); i < size; ++i) keys[i] = int64_t{values[i]};
  });
}

void KeyRange::Include(const Vector& column, const int64_t* keys) {
  const Reader<uint8_t> nulls = column.reader<uint8_t>();
  *this = Vectorized([=, size = column.size(), start = *this] {
    int64_t least = start.min;
    int64_t greatest = start.max;
    for (int32_t i = 0; i < size; ++i) {
      if (nulls.IsNull(i)) continue;
      least = std::min(least, keys[i]);
      greatest = std::max(greatest, keys[i]);
    }
    return KeyRange{least, greatest};
  });
}

}  // namespace stoker
