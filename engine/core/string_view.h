#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "core/bytes.h"

namespace stoker {

// A string in 16 bytes: the length, then either up to 12 zero-padded bytes, or a 4-byte prefix and a pointer.
// Zeroed memory is the empty string. The bytes need not be valid UTF-8.
class StringView {
 public:
  static constexpr uint32_t kInlineBytes = 12;

  StringView() = default;

  StringView(const void* data, size_t size) : words_{size, 0} {
    if (size > kInlineBytes) {
      words_[0] |= uint64_t{Load<uint32_t>(data)} << 32;
      words_[1] = reinterpret_cast<uint64_t>(data);
    } else if (size > 0) {
      std::memcpy(reinterpret_cast<char*>(words_.data()) + 4, data, size);
    }
  }

  explicit StringView(std::string_view text) : StringView(text.data(), text.size()) {}

  // Faster, for bytes inside a Buffer, whose padding makes it safe to read 12 of them whatever the size.
  static StringView FromPadded(const void* data, uint32_t size) {
    const uint64_t head_mask = (uint64_t{1} << (8 * std::min(size, 4U))) - 1;
    const uint32_t tail_bytes = std::clamp(size, 4U, kInlineBytes) - 4;
    const uint64_t tail_mask = tail_bytes == 8 ? ~uint64_t{0} : (uint64_t{1} << (8 * tail_bytes)) - 1;
    const uint64_t tail = Load<uint64_t>(static_cast<const char*>(data) + 4) & tail_mask;
    StringView view;
    view.words_[0] = size | (Load<uint32_t>(data) & head_mask) << 32;
    view.words_[1] = size > kInlineBytes ? reinterpret_cast<uint64_t>(data) : tail;
    return view;
  }

  uint32_t size() const { return static_cast<uint32_t>(words_[0]); }
  bool is_inline() const { return size() <= kInlineBytes; }

  // A short string lives in this object, so the pointer must not outlive it.
  const char* data() const& {
    return is_inline() ? reinterpret_cast<const char*>(words_.data()) + 4 : std::bit_cast<const char*>(words_[1]);
  }
  const char* data() const&& = delete;
  std::string_view view() const& { return {data(), size()}; }
  std::string_view view() const&& = delete;

  uint64_t size_and_prefix() const { return words_[0]; }
  uint64_t inline_tail() const { return words_[1]; }

  bool operator==(const StringView& other) const {
    if (words_[0] != other.words_[0]) return false;
    if (words_[1] == other.words_[1]) return true;
    return !is_inline() && std::memcmp(data(), other.data(), size()) == 0;
  }

  // By unsigned bytes, as Spark compares.
  std::strong_ordering operator<=>(const StringView& other) const {
    const uint32_t prefix = __builtin_bswap32(words_[0] >> 32);
    const uint32_t other_prefix = __builtin_bswap32(other.words_[0] >> 32);
    return prefix != other_prefix ? prefix <=> other_prefix : view() <=> other.view();
  }

 private:
  std::array<uint64_t, 2> words_;
};

}  // namespace stoker
