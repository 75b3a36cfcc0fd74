#pragma once

#include <cstdint>

// Classes of ASCII characters, whatever the locale. Any other byte or character is in none.

namespace stoker::ascii {

constexpr bool IsDigit(char32_t character) { return character >= '0' && character <= '9'; }
constexpr bool IsUpper(char32_t character) { return character >= 'A' && character <= 'Z'; }
constexpr bool IsLower(char32_t character) { return character >= 'a' && character <= 'z'; }
constexpr bool IsLetter(char32_t character) { return IsUpper(character) || IsLower(character); }
constexpr bool IsLetterOrDigit(char32_t character) { return IsLetter(character) || IsDigit(character); }

constexpr char kCaseBit = 0x20;

constexpr char ToUpper(char byte) { return IsLower(byte) ? static_cast<char>(byte ^ kCaseBit) : byte; }
constexpr char ToLower(char byte) { return IsUpper(byte) ? static_cast<char>(byte ^ kCaseBit) : byte; }

// -1 for what is not a hexadecimal digit.
constexpr int32_t HexValue(char32_t character) {
  if (IsDigit(character)) return static_cast<int32_t>(character - '0');
  const char32_t lower = character | kCaseBit;
  return lower >= 'a' && lower <= 'f' ? static_cast<int32_t>(lower - 'a' + 10) : -1;
}

}  // namespace stoker::ascii
