#pragma once

#include "core/bytes.h"
#include "core/error.h"

namespace stoker {

// Reads bytes from the front of a span, and refuses to pass its end.
class ByteCursor {
 public:
  ByteCursor() = default;
  explicit ByteCursor(ByteSpan bytes) : next_(bytes.data()), end_(bytes.data() + bytes.size()) {}

  const uint8_t* position() const { return next_; }
  int64_t remaining() const { return end_ - next_; }
  ByteSpan rest() const { return {next_, end_}; }

  const uint8_t* Take(int64_t count) {
    CheckFile(count >= 0 && count <= remaining(), "the data ends too early");
    next_ += count;
    return next_ - count;
  }

  ByteSpan TakeSpan(int64_t count) { return {Take(count), static_cast<size_t>(count)}; }

  template <typename T>
  T Read() {
    return Load<T>(Take(sizeof(T)));
  }

  uint64_t ReadVarint() {
    uint64_t value = 0;
    for (int32_t shift = 0;; shift += 7) {
      CheckFile(shift < 64, "a variable-length integer is too long");
      const auto byte = Read<uint8_t>();
      value |= uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return value;
    }
  }

  int64_t ReadZigZag() {
    const uint64_t value = ReadVarint();
    return static_cast<int64_t>((value >> 1) ^ (0 - (value & 1)));
  }

 private:
  const uint8_t* next_ = nullptr;
  const uint8_t* end_ = nullptr;
};

constexpr int64_t kMaxVarintBytes = 10;

inline uint8_t* WriteVarint(uint64_t value, uint8_t* target) {
  for (; value >= 0x80; value >>= 7) *target++ = static_cast<uint8_t>(value | 0x80);
  *target++ = static_cast<uint8_t>(value);
  return target;
}

inline uint8_t* WriteZigZag(int64_t value, uint8_t* target) {
  return WriteVarint(static_cast<uint64_t>(value) << 1 ^ static_cast<uint64_t>(value >> 63), target);
}

}  // namespace stoker
