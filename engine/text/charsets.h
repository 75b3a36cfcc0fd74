#pragma once

#include <cstdint>
#include <optional>
#include <string>

// The charsets that Spark's encode and decode always accept.

namespace stoker {

enum class Charset : uint8_t { kUtf8, kAscii, kLatin1, kUtf16, kUtf16BigEndian, kUtf16LittleEndian, kUtf32 };

std::optional<Charset> CharsetNamed(std::string_view name);

// These are false for malformed input and for a character that the charset lacks, where Spark's settings decide.
bool AppendEncoded(std::string& target, std::string_view text, Charset charset);
bool AppendDecoded(std::string& target, std::string_view bytes, Charset charset);

// Puts U+FFFD in place of each stretch that starts a character but does not finish it, and of each stray byte.
void AppendValidUtf8(std::string& target, std::string_view bytes);

}  // namespace stoker
