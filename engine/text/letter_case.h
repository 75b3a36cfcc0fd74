#pragma once

#include <cstdint>
#include <optional>
#include <string>

// Case mapping, for the characters on which every supported JVM and ICU agree.

namespace stoker {

// These append a valid UTF-8 text in another case. They are false for a character that is left to Java.
bool AppendUpperCase(std::string& target, std::string_view text);
bool AppendLowerCase(std::string& target, std::string_view text);
// Upper case at the start and after each space, and lower case elsewhere.
bool AppendTitleCase(std::string& target, std::string_view text);

// Whether a default locale with this language changes how Java or ICU maps text that is not all ASCII.
bool HasOwnCaseRules(std::string_view language);

enum class CharacterCategory : uint8_t { kUpper, kLower, kDigit, kOther };

// As Character.getType, for a character of one Java char. Empty for one that is left to Java.
std::optional<CharacterCategory> CategoryOf(char32_t character);

}  // namespace stoker
