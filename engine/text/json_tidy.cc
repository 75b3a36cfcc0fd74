#include "text/json_tidy.h"

#include <cstdint>

#include "text/json_writer.h"

namespace stoker {
namespace {

constexpr std::string_view kStandardEscapes = "\"\\/bfnrtu";

// `position` moves from the opening quote to the closing one.
bool TidyString(std::string_view text, size_t& position, std::string& tidied) {
  const char quote = text[position];
  tidied += '"';
  for (++position; position < text.size() && text[position] != quote; ++position) {
    const char character = text[position];
    if (character == '"' || static_cast<uint8_t>(character) < ' ') {
      AppendJsonEscape(character, tidied);
    } else if (character != '\\') {
      tidied += character;
    } else if (text.substr(position + 1).starts_with('\'')) {
      tidied += text[++position];
    } else if (position + 1 < text.size() && kStandardEscapes.find(text[position + 1]) != std::string_view::npos) {
      tidied += text.substr(position++, 2);
    } else {
      return false;
    }
  }
  tidied += '"';
  return position < text.size();
}

}  // namespace

bool TidyJson(std::string_view text, std::string& tidied) {
  tidied.clear();
  int64_t depth = 0;
  for (size_t position = 0; position < text.size(); ++position) {
    const char character = text[position];
    if (character == '"' || character == '\'') {
      if (!TidyString(text, position, tidied)) return false;
      continue;
    }
    tidied += character;
    if (character == '{' || character == '[') ++depth;
    if (character == '}' || character == ']') --depth;
    if (depth == 0) return true;
  }
  return false;
}

}  // namespace stoker
