#include "text/like_pattern.h"

#include "text/search.h"
#include "text/utf8.h"

namespace stoker {
namespace {

constexpr size_t kNoMatch = std::string_view::npos;
constexpr std::string_view kReplacementCharacter = "\xEF\xBF\xBD";

}  // namespace

std::optional<LikePattern> LikePattern::Compile(std::string_view pattern, char escape) {
  if (!IsValidUtf8(pattern) || pattern.find(kReplacementCharacter) != kNoMatch) return std::nullopt;
  LikePattern compiled;
  for (size_t i = 0; i < pattern.size(); ++i) {
    Segment& segment = compiled.segments_.back();
    if (pattern[i] == escape) {
      ++i;
      if (i == pattern.size() || (pattern[i] != '%' && pattern[i] != '_' && pattern[i] != escape)) return std::nullopt;
      segment.back() += pattern[i];
    } else if (pattern[i] == '%') {
      compiled.segments_.emplace_back(1);
    } else if (pattern[i] == '_') {
      segment.emplace_back();
      compiled.counts_characters_ = true;
    } else {
      segment.back() += pattern[i];
    }
  }
  return compiled;
}

// Each of the Match functions gives the position after the match.
size_t LikePattern::MatchAt(const Segment& segment, std::string_view text, size_t position) {
  for (size_t i = 0; i < segment.size(); ++i) {
    if (i > 0) {
      if (position == text.size()) return kNoMatch;
      position = SkipCharacters(text, position, 1);
    }
    if (!text.substr(position).starts_with(segment[i])) return kNoMatch;
    position += segment[i].size();
  }
  return position;
}

size_t LikePattern::MatchFirst(const Segment& segment, std::string_view text, size_t from) {
  while ((from = FindPadded(text, segment[0], from)) != kNoMatch) {
    if (segment.size() == 1) return from + segment[0].size();
    const size_t end = MatchAt(segment, text, from);
    if (end != kNoMatch || from == text.size()) return end;
    from = SkipCharacters(text, from, 1);
  }
  return kNoMatch;
}

bool LikePattern::MatchesEnd(const Segment& segment, std::string_view text, size_t from) {
  if (segment.size() == 1) return text.substr(from).ends_with(segment[0]);
  for (; from < text.size(); from = SkipCharacters(text, from, 1)) {
    if (MatchAt(segment, text, from) == text.size()) return true;
  }
  return false;
}

bool LikePattern::Matches(std::string_view text) const {
  size_t position = MatchAt(segments_.front(), text, 0);
  if (segments_.size() == 1) return position == text.size();
  for (size_t i = 1; i + 1 < segments_.size() && position != kNoMatch; ++i) {
    position = MatchFirst(segments_[i], text, position);
  }
  return position != kNoMatch && MatchesEnd(segments_.back(), text, position);
}

}  // namespace stoker
