#pragma once

#include <optional>
#include <string>
#include <vector>

namespace stoker {

// A pattern of SQL's LIKE.
class LikePattern {
 public:
  // Empty for a pattern that Spark rejects, or whose meaning depends on how Java decodes invalid UTF-8.
  static std::optional<LikePattern> Compile(std::string_view pattern, char escape);

  // With `_` in the pattern, the text must be valid UTF-8.
  bool counts_characters() const { return counts_characters_; }

  // The text lies in a Buffer.
  bool Matches(std::string_view text) const;

 private:
  // What stands between two `%`: literals, with one `_` between each and the next.
  using Segment = std::vector<std::string>;

  static size_t MatchAt(const Segment& segment, std::string_view text, size_t position);
  static size_t MatchFirst(const Segment& segment, std::string_view text, size_t from);
  static bool MatchesEnd(const Segment& segment, std::string_view text, size_t from);

  std::vector<Segment> segments_{Segment(1)};
  bool counts_characters_ = false;
};

}  // namespace stoker
