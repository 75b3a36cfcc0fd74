#pragma once

#include <string>

namespace stoker {

// Copies the object or array that the text starts with, and respells in standard JSON the strings that have single
// quotes or raw control characters. False if it never closes or has an unknown escape. The grammar is not checked.
bool TidyJson(std::string_view text, std::string& tidied);

}  // namespace stoker
