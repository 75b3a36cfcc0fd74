#include "text/datetime_format.h"
#include "text/text_cursor.h"
#include "text/utf8.h"

namespace stoker {
namespace {

constexpr size_t kMaxPatternLength = 1000;

bool IsLetter(char byte) { return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z'); }

bool IsCovered(char letter, size_t count) {
  const auto is_one_of = [letter](std::string_view letters) { return letters.find(letter) != std::string_view::npos; };
  if (letter == 'a') return count == 1;
  if (is_one_of("dHhKkms")) return count <= 2;
  if (letter == 'D') return count <= 3;
  if (is_one_of("GMLQqE")) return count <= 4;
  if (letter == 'O') return count == 1 || count == 4;
  if (is_one_of("XxZ")) return count <= 5;
  if (letter == 'y') return count <= 6;
  return letter == 'S' && count <= 9;
}

// From behind the opening quote. Two quotes stand for one, inside quotes or not.
std::optional<std::string> TakeQuoted(TextCursor& pattern) {
  std::string text;
  while (!pattern.at_end()) {
    if (pattern.Skip("''")) {
      text += '\'';
    } else if (pattern.Skip('\'')) {
      return text.empty() ? "'" : text;
    } else {
      text += pattern.rest().front();
      pattern.Advance(1);
    }
  }
  return std::nullopt;
}

std::optional<PatternPart> TakePart(TextCursor& pattern) {
  const char first = pattern.rest().front();
  pattern.Advance(1);
  if (IsLetter(first)) {
    int32_t count = 1;
    while (pattern.Skip(first)) ++count;
    if (!IsCovered(first, count)) return std::nullopt;
    return PatternPart{first, count};
  }
  if (first == '[' || first == ']') return PatternPart{first};
  if (first == '{' || first == '}' || first == '#') return std::nullopt;
  std::optional<std::string> literal = first == '\'' ? TakeQuoted(pattern) : std::string(1, first);
  if (!literal) return std::nullopt;
  return PatternPart{PatternPart::kLiteral, 1, *std::move(literal)};
}

}  // namespace

std::optional<std::vector<PatternPart>> SplitPattern(std::string_view pattern) {
  if (pattern.size() > kMaxPatternLength || !IsValidUtf8(pattern)) return std::nullopt;
  std::vector<PatternPart> parts;
  int32_t depth = 0;
  for (TextCursor rest(pattern); !rest.at_end();) {
    std::optional<PatternPart> part = TakePart(rest);
    if (!part) return std::nullopt;
    if (part->letter == '[') ++depth;
    if (part->letter == ']' && --depth < 0) return std::nullopt;
    if (part->letter == PatternPart::kLiteral && !parts.empty() && parts.back().letter == PatternPart::kLiteral) {
      parts.back().literal += part->literal;
    } else {
      parts.push_back(*std::move(part));
    }
  }
  if (depth != 0) return std::nullopt;
  return parts;
}

}  // namespace stoker
