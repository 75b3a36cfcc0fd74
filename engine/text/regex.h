#pragma once

#include <memory>

#include "text/regex_translation.h"

namespace stoker {

// A regular expression of Java's, with the state of one search. Texts must lie in a Buffer.
class Regex {
 public:
  // Empty for a pattern that is left to Java.
  static std::optional<Regex> Compile(std::string_view java_pattern);

  Regex(Regex&& other) noexcept;
  ~Regex();

  // Calls `visit` at each match that Matcher.find gives, for as long as it returns true.
  // False if the text is left to Java, which may turn out only after some matches.
  template <typename Visitor>
  bool ForEachMatch(std::string_view text, Visitor visit) {
    if (!Start(text)) return false;
    Search search = Find(0);
    while (search == Search::kFound && visit()) search = FindNext();
    return search != Search::kLeftToJava;
  }

  int32_t group_count() const { return static_cast<int32_t>(translation_.is_exact_group.size()) - 1; }
  // Whether the group exists, and captures what it does in Java.
  bool CanRead(int32_t group) const {
    return group >= 0 && group <= group_count() && translation_.is_exact_group[group];
  }

  // Of the current match.
  size_t match_start() const { return start_; }
  size_t match_end() const { return end_; }
  // Empty if the group took no part in it.
  std::optional<std::string_view> Group(int32_t group) const;

 private:
  enum class Search : uint8_t { kFound, kNotFound, kLeftToJava };
  class Program;

  Regex(RegexTranslation translation, std::unique_ptr<Program> program);

  bool Start(std::string_view text);
  Search Find(size_t from);
  Search FindNext();

  RegexTranslation translation_;
  // Null for a pattern that is one literal.
  std::unique_ptr<Program> program_;
  std::string_view text_;
  size_t start_ = 0;
  size_t end_ = 0;
};

}  // namespace stoker
