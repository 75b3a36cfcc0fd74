#pragma once

#include <exception>
#include <string>
#include <vector>

// The part of Java's regular expressions that stands for single characters: literals, escapes and classes.

namespace stoker {

// Thrown where a pattern is invalid, or uses what is not translated.
struct UntranslatableRegex : std::exception {};

inline void RequireTranslatable(bool condition) {
  if (!condition) throw UntranslatableRegex();
}

// The characters of a pattern, from left to right. One between \Q and \E equals no metacharacter.
class RegexTokens {
 public:
  static constexpr char32_t kEnd = 0xFFFFFFFF;

  explicit RegexTokens(std::string_view pattern);

  char32_t Peek(size_t ahead = 0) const { return next_ + ahead < tokens_.size() ? tokens_[next_ + ahead] : kEnd; }
  char32_t Take();
  // Takes these characters if they come next.
  bool Skip(std::string_view expected);
  // Takes from `fewest` to `most` digits.
  char32_t TakeNumber(int32_t base, int32_t fewest, int32_t most);
  // Takes a plain character, or an escape that stands for one.
  char32_t TakeLiteral();

 private:
  char32_t TakeEscaped();
  char32_t TakeUnicodeEscape();

  std::u32string tokens_;
  size_t next_ = 0;
};

// Case is ignored for ASCII letters only, as in Java.
class CharacterClass {
 public:
  explicit CharacterClass(bool ignores_case) : ignores_case_(ignores_case) {}

  void AddRange(char32_t first, char32_t last);
  // Takes an escape such as \d or \p{Alpha}, if one comes next.
  bool TakePredefined(RegexTokens& tokens);
  // Takes what follows an opening bracket.
  void TakeBracketed(RegexTokens& tokens);

  std::string ToPcre() const;

 private:
  struct Range {
    char32_t first;
    char32_t last;
  };

  void AddOtherCase(char32_t first, char32_t last, char32_t letter_a);
  void AddAscii(std::string_view bounds, bool is_complement);

  bool ignores_case_;
  bool is_negated_ = false;
  std::vector<Range> ranges_;
};

}  // namespace stoker
