#pragma once

#include <string>

#include "text/json_value.h"

// JSON as Jackson writes it.

namespace stoker {

// Jackson escapes a character beyond U+FFFF, as a surrogate pair, when it writes bytes but not when it writes chars.
enum class Emoji : uint8_t { kEscaped, kRaw };

// For a quote, a backslash or a control character.
void AppendJsonEscape(char character, std::string& out);

// The text is valid UTF-8.
void AppendJsonString(std::string_view text, Emoji emoji, std::string& out);

// With no white space, and with the numbers printed anew. False if it has a number that only Java can print.
bool AppendJson(JsonValue value, Emoji emoji, std::string& out);

}  // namespace stoker
