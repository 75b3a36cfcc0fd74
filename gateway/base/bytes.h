#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace stoker {

std::string BigEndian(uint64_t number, int width);
uint64_t FromBigEndian(std::string_view bytes);

std::string RandomBytes(int count);
// In a time that does not tell where they differ.
bool IsSameSecret(std::string_view left, std::string_view right);

std::string Hex(std::string_view bytes);
std::string FromHex(const std::string& text);
std::string Base64(std::string_view bytes);
// Stops at the first character that is not of the alphabet.
std::string FromBase64(std::string_view text);

}  // namespace stoker
