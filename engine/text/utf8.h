#pragma once

#include <utf8_range.h>

#include <cstdint>
#include <string_view>

namespace stoker {

inline bool IsAscii(std::string_view text) {
  uint8_t bits = 0;
  for (const char byte : text) bits |= static_cast<uint8_t>(byte);
  return bits < 0x80;
}

inline bool IsValidUtf8(std::string_view text) { return utf8_range_IsValid(text.data(), text.size()) != 0; }

constexpr bool IsContinuationByte(char byte) { return (byte & 0xC0) == 0x80; }

// The functions below are for valid UTF-8.

inline int64_t CountCharacters(std::string_view text) {
  int64_t count = 0;
  for (const char byte : text) count += IsContinuationByte(byte) ? 0 : 1;
  return count;
}

// The position `count` characters on from `position`, or the end.
inline size_t SkipCharacters(std::string_view text, size_t position, int64_t count) {
  for (; count > 0 && position < text.size(); --count) {
    ++position;
    while (position < text.size() && IsContinuationByte(text[position])) ++position;
  }
  return position;
}

}  // namespace stoker
