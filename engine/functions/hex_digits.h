#pragma once

#include <string_view>

#include "core/bytes.h"

namespace stoker {

constexpr std::string_view kLowerHexDigits = "0123456789abcdef";
constexpr std::string_view kUpperHexDigits = "0123456789ABCDEF";

// Two digits a byte. Returns the end of the text.
inline char* WriteHex(ByteSpan bytes, std::string_view digits, char* text) {
  for (const uint8_t byte : bytes) {
    *text++ = digits[byte >> 4];
    *text++ = digits[byte & 15];
  }
  return text;
}

}  // namespace stoker
