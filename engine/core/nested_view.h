#pragma once

#include "core/bytes.h"
#include "core/string_view.h"
#include "core/type.h"

// An array, a map or a struct is one byte string, in the layout that it has in Spark's UnsafeRow. So it is copied,
// shuffled, spilled and grouped as a string is, and it crosses to the JVM as it stands.
// These views read one such value. `Get<T>` takes the C++ type of the member's widest storage, and a member that is
// not null. A view of a short value points into the StringView, which must outlive it.

namespace stoker {

constexpr int64_t kWordBytes = 8;

constexpr int64_t NullBitBytes(int64_t members) { return RoundUp(members, 64) / 8; }

// A value that does not fit a word lies further on, and its word is offset << 32 | length.
template <typename T>
T LoadMember(const uint8_t* container, const uint8_t* slot) {
  if constexpr (sizeof(T) <= kWordBytes) {
    return Load<T>(slot);
  } else if constexpr (kIsString<T>) {
    return StringView::FromPadded(container + Load<uint32_t>(slot + 4), Load<uint32_t>(slot));
  } else {
    return LoadBigEndian(container + Load<uint32_t>(slot + 4), Load<uint32_t>(slot));
  }
}

inline const uint8_t* BytesOf(const StringView& value) { return reinterpret_cast<const uint8_t*>(value.data()); }

// Null bits, a word a field, and the long values.
class StructView {
 public:
  StructView(const uint8_t* bytes, int64_t fields) : bytes_(bytes), slots_(bytes + NullBitBytes(fields)) {}
  StructView(const StringView& value, Type type) : StructView(BytesOf(value), std::ssize(type.children())) {}

  bool IsNull(int32_t field) const { return (bytes_[field / 8] >> (field % 8) & 1) != 0; }
  template <typename T>
  T Get(int32_t field) const {
    return LoadMember<T>(bytes_, slots_ + kWordBytes * field);
  }

 private:
  const uint8_t* bytes_;
  const uint8_t* slots_;
};

// The size in a word, null bits, the elements at their own width, and the long values.
class ArrayView {
 public:
  explicit ArrayView(const uint8_t* bytes)
      : bytes_(bytes), size_(Load<int32_t>(bytes)), slots_(bytes + kWordBytes + NullBitBytes(size_)) {}
  explicit ArrayView(const StringView& value) : ArrayView(BytesOf(value)) {}

  int32_t size() const { return size_; }
  bool IsNull(int32_t index) const { return (bytes_[kWordBytes + index / 8] >> (index % 8) & 1) != 0; }
  template <typename T>
  T Get(int32_t index) const {
    return LoadMember<T>(bytes_, slots_ + std::min<int64_t>(sizeof(T), kWordBytes) * index);
  }

 private:
  const uint8_t* bytes_;
  int32_t size_;
  const uint8_t* slots_;
};

// The bytes of the keys in a word, an array of the keys, and an array of the values.
class MapView {
 public:
  explicit MapView(const StringView& value)
      : keys_(BytesOf(value) + kWordBytes),
        values_(keys_ + Load<int64_t>(value.data())),
        end_(BytesOf(value) + value.size()) {}

  ArrayView keys() const { return ArrayView(keys_); }
  ArrayView values() const { return ArrayView(values_); }
  // As values of an array type.
  StringView key_array() const { return {keys_, static_cast<size_t>(values_ - keys_)}; }
  StringView value_array() const { return {values_, static_cast<size_t>(end_ - values_)}; }

 private:
  const uint8_t* keys_;
  const uint8_t* values_;
  const uint8_t* end_;
};

}  // namespace stoker
