#include "text/regex_tokens.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "text/ascii_classes.h"
#include "text/utf8.h"

namespace stoker {
namespace {

constexpr char32_t kQuoted = 0x80000000;

struct PredefinedClass {
  std::string_view name;
  std::string_view complement_name;
  // The first and the last character of each range, ascending.
  std::string_view bounds;
  // Versions of Java disagree on what it matches when case is ignored.
  bool is_one_case = false;
};

constexpr auto kPredefinedClasses = std::to_array<PredefinedClass>({
    {"\\d", "\\D", "09"},
    {"\\s", "\\S", "\t\r  "},
    {"\\w", "\\W", "09AZ__az"},
    {"\\p{Alnum}", "\\P{Alnum}", "09AZaz"},
    {"\\p{Alpha}", "\\P{Alpha}", "AZaz"},
    {"\\p{ASCII}", "\\P{ASCII}", {"\0\x7F", 2}},
    {"\\p{Blank}", "\\P{Blank}", "\t\t  "},
    {"\\p{Cntrl}", "\\P{Cntrl}", {"\0\x1F\x7F\x7F", 4}},
    {"\\p{Digit}", "\\P{Digit}", "09"},
    {"\\p{Graph}", "\\P{Graph}", "!~"},
    {"\\p{Lower}", "\\P{Lower}", "az", true},
    {"\\p{Print}", "\\P{Print}", " ~"},
    {"\\p{Punct}", "\\P{Punct}", "!/:@[`{~"},
    {"\\p{Space}", "\\P{Space}", "\t\r  "},
    {"\\p{Upper}", "\\P{Upper}", "AZ", true},
    {"\\p{XDigit}", "\\P{XDigit}", "09AFaf"},
});

std::string Escaped(char32_t character) {
  std::array<char, 8> digits{};
  return "\\x{" + std::string(digits.data(), std::to_chars(digits.begin(), digits.end(), uint32_t{character}, 16).ptr) +
         "}";
}

}  // namespace

RegexTokens::RegexTokens(std::string_view pattern) {
  RequireTranslatable(IsValidUtf8(pattern));
  bool is_quoting = false;
  while (!pattern.empty()) {
    if (pattern.starts_with(is_quoting ? "\\E" : "\\Q")) {
      is_quoting = !is_quoting;
      pattern.remove_prefix(2);
      continue;
    }
    tokens_ += static_cast<char32_t>(PopCharacter(pattern) | (is_quoting ? kQuoted : 0));
    if (tokens_.back() == '\\' && !pattern.empty()) tokens_ += PopCharacter(pattern);
  }
}

char32_t RegexTokens::Take() {
  RequireTranslatable(Peek() != kEnd);
  return tokens_[next_++];
}

bool RegexTokens::Skip(std::string_view expected) {
  for (size_t i = 0; i < expected.size(); ++i) {
    if (Peek(i) != static_cast<char32_t>(expected[i])) return false;
  }
  next_ += expected.size();
  return true;
}

char32_t RegexTokens::TakeNumber(int32_t base, int32_t fewest, int32_t most) {
  char32_t number = 0;
  int32_t count = 0;
  for (; count < most && ascii::HexValue(Peek()) >= 0 && ascii::HexValue(Peek()) < base; ++count) {
    number = number * base + ascii::HexValue(Take());
  }
  RequireTranslatable(count >= fewest);
  return number;
}

char32_t RegexTokens::TakeLiteral() {
  const char32_t character = Skip("\\") ? TakeEscaped() : Take() & ~kQuoted;
  RequireTranslatable(character <= kLastCharacter && !IsSurrogate(character));
  return character;
}

char32_t RegexTokens::TakeEscaped() {
  if (Skip("x{")) {
    const char32_t character = TakeNumber(16, 1, 6);
    RequireTranslatable(Skip("}"));
    return character;
  }
  if (Skip("x")) return TakeNumber(16, 2, 2);
  if (Skip("u")) return TakeUnicodeEscape();
  if (Skip("0")) return TakeNumber(8, 1, Peek() <= '3' ? 3 : 2);
  const char32_t character = Take();
  const size_t control = std::u32string_view(U"aefnrt").find(character);
  if (control != std::u32string_view::npos) return U"\a\x1B\f\n\r\t"[control];
  RequireTranslatable(!ascii::IsLetterOrDigit(character));
  return character;
}

char32_t RegexTokens::TakeUnicodeEscape() {
  const char32_t high = TakeNumber(16, 4, 4);
  if (!IsSurrogate(high)) return high;
  RequireTranslatable(Skip("\\u"));
  const char32_t low = TakeNumber(16, 4, 4);
  RequireTranslatable(IsSurrogatePair(high, low));
  return JoinSurrogates(high, low);
}

void CharacterClass::AddRange(char32_t first, char32_t last) {
  ranges_.push_back({first, last});
  if (!ignores_case_) return;
  AddOtherCase(first, last, 'a');
  AddOtherCase(first, last, 'A');
}

void CharacterClass::AddOtherCase(char32_t first, char32_t last, char32_t letter_a) {
  first = std::max(first, letter_a);
  last = std::min<char32_t>(last, letter_a + ('z' - 'a'));
  if (first <= last) ranges_.push_back({first ^ ascii::kCaseBit, last ^ ascii::kCaseBit});
}

void CharacterClass::AddAscii(std::string_view bounds, bool is_complement) {
  char32_t gap = 0;
  for (size_t i = 0; i < bounds.size(); i += 2) {
    const Range range{static_cast<char32_t>(bounds[i]), static_cast<char32_t>(bounds[i + 1])};
    if (!is_complement) ranges_.push_back(range);
    if (is_complement && gap < range.first) ranges_.push_back({gap, range.first - 1});
    gap = range.last + 1;
  }
  if (is_complement) ranges_.push_back({gap, kLastCharacter});
}

bool CharacterClass::TakePredefined(RegexTokens& tokens) {
  if (tokens.Peek() != '\\') return false;
  for (const PredefinedClass& predefined : kPredefinedClasses) {
    const bool is_complement = tokens.Skip(predefined.complement_name);
    if (!is_complement && !tokens.Skip(predefined.name)) continue;
    RequireTranslatable(!(predefined.is_one_case && ignores_case_));
    AddAscii(predefined.bounds, is_complement);
    return true;
  }
  return false;
}

void CharacterClass::TakeBracketed(RegexTokens& tokens) {
  // Unions and intersections have changed their meaning between versions of Java.
  const auto take_member = [&] {
    RequireTranslatable(tokens.Peek() != '[' && !tokens.Skip("&&"));
    return tokens.TakeLiteral();
  };
  is_negated_ = tokens.Skip("^");
  while (ranges_.empty() || !tokens.Skip("]")) {
    if (TakePredefined(tokens)) continue;
    const char32_t first = take_member();
    const char32_t last = tokens.Peek(1) != ']' && tokens.Skip("-") ? take_member() : first;
    RequireTranslatable(first <= last);
    AddRange(first, last);
  }
}

std::string CharacterClass::ToPcre() const {
  std::string text = is_negated_ ? "[^" : "[";
  for (const Range& range : ranges_) {
    text += Escaped(range.first);
    if (range.last != range.first) text += "-" + Escaped(range.last);
  }
  return text + "]";
}

}  // namespace stoker
