#include "hash/spark_hash.h"

#include <xxhash.h>

#include <limits>

#include "core/copy.h"
#include "core/nested_view.h"
#include "core/simd.h"

namespace stoker {
namespace {

struct Murmur3 {
  using Hash = int32_t;

  static uint32_t Scramble(uint32_t word) { return std::rotl(word * 0xCC9E2D51, 15) * 0x1B873593; }
  static uint32_t Mix(uint32_t hash, uint32_t word) { return std::rotl(hash ^ Scramble(word), 13) * 5 + 0xE6546B64; }

  static Hash Finish(uint32_t hash, uint32_t length) {
    hash ^= length;
    hash = (hash ^ hash >> 16) * 0x85EBCA6B;
    hash = (hash ^ hash >> 13) * 0xC2B2AE35;
    return static_cast<Hash>(hash ^ hash >> 16);
  }

  static Hash Of(int32_t value, Hash seed) { return Finish(Mix(seed, value), 4); }
  static Hash Of(int64_t value, Hash seed) { return Finish(Mix(Mix(seed, value), value >> 32), 8); }

  // Unlike the published algorithm, Spark mixes each tail byte as a signed word of its own.
  static Hash OfBytes(const void* data, uint32_t length, Hash seed) {
    const auto* bytes = static_cast<const int8_t*>(data);
    auto hash = static_cast<uint32_t>(seed);
    uint32_t i = 0;
    for (; i + 4 <= length; i += 4) hash = Mix(hash, Load<uint32_t>(bytes + i));
    for (; i < length; ++i) hash = Mix(hash, bytes[i]);
    return Finish(hash, length);
  }
};

struct XxHash64 {
  using Hash = int64_t;

  static Hash OfBytes(const void* data, uint32_t length, Hash seed) {
    return static_cast<Hash>(XXH64(data, length, seed));
  }
  static Hash Of(int32_t value, Hash seed) { return OfBytes(&value, sizeof(value), seed); }
  static Hash Of(int64_t value, Hash seed) { return OfBytes(&value, sizeof(value), seed); }
};

template <typename Hasher, typename T>
Hasher::Hash HashValue(const T& value, typename Hasher::Hash seed) {
  if constexpr (kIsString<T>) {
    return Hasher::OfBytes(value.data(), value.size(), seed);
  } else if constexpr (std::is_same_v<T, Int128>) {
    std::array<uint8_t, 16> bytes{};
    const int32_t length = StoreBigEndian(value, bytes.data());
    return Hasher::OfBytes(bytes.data(), length, seed);
  } else if constexpr (std::is_floating_point_v<T>) {
    const T normalized = value != value ? std::numeric_limits<T>::quiet_NaN() : value + T{0};
    return Hasher::Of(std::bit_cast<std::conditional_t<sizeof(T) == 4, int32_t, int64_t>>(normalized), seed);
  } else {
    return Hasher::Of(+value, seed);
  }
}

template <typename Hasher>
struct NestedHasher {
  using Hash = Hasher::Hash;

  template <typename View>
  static Hash OfMember(Type type, const View& container, int32_t index, Hash seed) {
    if (container.IsNull(index)) return seed;
    if (type.is_nested()) return Of(type, container.template Get<StringView>(index), seed);
    return VisitStorage(type.widest_storage(),
                        [&]<typename T>() { return HashValue<Hasher>(container.template Get<T>(index), seed); });
  }

  static Hash Of(Type type, const StringView& value, Hash hash) {
    if (type.kind == TypeKind::kStruct) {
      for (int32_t i = 0; i < std::ssize(type.children()); ++i)
        hash = OfMember(type.child(i), StructView(value, type), i, hash);
    } else if (type.kind == TypeKind::kArray) {
      const ArrayView array(value);
      for (int32_t i = 0; i < array.size(); ++i) hash = OfMember(type.child(0), array, i, hash);
    } else {
      const MapView map(value);
      for (int32_t i = 0; i < map.keys().size(); ++i) {
        hash = OfMember(type.child(1), map.values(), i, OfMember(type.child(0), map.keys(), i, hash));
      }
    }
    return hash;
  }
};

template <typename Hasher>
void Update(MemoryPool& pool, const VectorPtr& input, typename Hasher::Hash* hashes) {
  if (input->type().is_nested()) {
    const Reader<StringView> values = input->reader<StringView>();
    for (int32_t i = 0; i < input->size(); ++i) {
      if (!values.IsNull(i)) hashes[i] = NestedHasher<Hasher>::Of(input->type(), values[i], hashes[i]);
    }
    return;
  }
  // The declared precision decides how Spark hashes a decimal, whatever its storage here.
  const VectorPtr column = Flatten(pool, input->type().may_be_wide() ? Widen(pool, input) : input);
  VisitStorage(column->storage(), [&]<typename T>() {
    const T* values = column->values<T>();
    const uint8_t* nulls = column->nulls();
    const int32_t size = column->size();
    Vectorized([=] {
      if (nulls == nullptr) {
        for (int32_t i = 0; i < size; ++i) hashes[i] = HashValue<Hasher>(values[i], hashes[i]);
        return;
      }
      for (int32_t i = 0; i < size; ++i) {
        const auto hash = HashValue<Hasher>(values[i], hashes[i]);
        hashes[i] = nulls[i] != 0 ? hashes[i] : hash;
      }
    });
  });
}

}  // namespace

int32_t PublishedMurmur3(std::string_view bytes) {
  uint32_t hash = 0;
  size_t done = 0;
  for (; done + 4 <= bytes.size(); done += 4) hash = Murmur3::Mix(hash, Load<uint32_t>(&bytes[done]));
  uint32_t tail = 0;
  bytes.copy(reinterpret_cast<char*>(&tail), 4, done);
  return Murmur3::Finish(hash ^ Murmur3::Scramble(tail), bytes.size());
}

int32_t Murmur3OfLong(int64_t value, int32_t seed) { return Murmur3::Of(value, seed); }

void UpdateMurmur3(MemoryPool& pool, const VectorPtr& column, int32_t* hashes) {
  Update<Murmur3>(pool, column, hashes);
}

void UpdateXxHash64(MemoryPool& pool, const VectorPtr& column, int64_t* hashes) {
  Update<XxHash64>(pool, column, hashes);
}

}  // namespace stoker
