#pragma once

#include <utf8_range.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string>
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

// The length of the character that starts with this byte.
constexpr size_t CharacterBytes(char first) { return std::max(std::countl_one(static_cast<uint8_t>(first)), 1); }

// Java holds a character from here on in two chars, which are surrogates.
constexpr char32_t kFirstSupplementary = 0x10000;
constexpr char32_t kLastCharacter = 0x10FFFF;

constexpr bool IsSurrogate(char32_t unit) { return unit >= 0xD800 && unit <= 0xDFFF; }
constexpr bool IsSurrogatePair(char32_t high, char32_t low) { return high >> 10 == 0x36 && low >> 10 == 0x37; }
constexpr char32_t JoinSurrogates(char32_t high, char32_t low) {
  return kFirstSupplementary + ((high & 0x3FF) << 10 | (low & 0x3FF));
}

inline int64_t CountSupplementary(std::string_view text) {
  int64_t count = 0;
  for (const char byte : text) count += static_cast<uint8_t>(byte) >= 0xF0 ? 1 : 0;
  return count;
}

// Takes the first character off a text that is not empty.
inline char32_t PopCharacter(std::string_view& text) {
  const size_t bytes = CharacterBytes(text[0]);
  char32_t character = bytes == 1 ? text[0] : text[0] & (0x7F >> bytes);
  for (size_t i = 1; i < bytes; ++i) character = character << 6 | (text[i] & 0x3F);
  text.remove_prefix(bytes);
  return character;
}

inline void AppendCharacter(std::string& text, char32_t character) {
  if (character < 0x80) {
    text += static_cast<char>(character);
    return;
  }
  const int32_t continuations = character < 0x800 ? 1 : (character < kFirstSupplementary ? 2 : 3);
  text += static_cast<char>(0xFF80 >> continuations | character >> (6 * continuations));
  for (int32_t i = continuations - 1; i >= 0; --i) text += static_cast<char>(0x80 | (character >> (6 * i) & 0x3F));
}

}  // namespace stoker
