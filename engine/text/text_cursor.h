#pragma once

#include <cstdint>
#include <string_view>

namespace stoker {

// Takes pieces off the front of a text. What does not match leaves the text as it was.
class TextCursor {
 public:
  explicit TextCursor(std::string_view text) : rest_(text) {}

  std::string_view rest() const { return rest_; }
  bool at_end() const { return rest_.empty(); }
  void Advance(size_t bytes) { rest_.remove_prefix(bytes); }

  bool Skip(char expected) {
    if (!rest_.starts_with(expected)) return false;
    Advance(1);
    return true;
  }

  bool Skip(std::string_view expected) {
    if (!rest_.starts_with(expected)) return false;
    Advance(expected.size());
    return true;
  }

  // Only ASCII letters have a case here.
  bool SkipInAnyCase(std::string_view expected) {
    if (rest_.size() < expected.size()) return false;
    for (size_t i = 0; i < expected.size(); ++i) {
      if (Capital(rest_[i]) != Capital(expected[i])) return false;
    }
    Advance(expected.size());
    return true;
  }

  // -1 after a minus, and 1 after a plus or neither.
  int32_t TakeSign() {
    if (Skip('-')) return -1;
    Skip('+');
    return 1;
  }

  size_t CountDigits(size_t most = SIZE_MAX) const {
    size_t count = 0;
    while (count < most && count < rest_.size() && IsDigit(rest_[count])) ++count;
    return count;
  }

  // As many digits as there are, up to `most`, which is at most 18. False if they are fewer than `least`.
  template <typename Integer>
  bool TakeNumber(size_t least, size_t most, Integer& number) {
    Integer value = 0;
    size_t count = 0;
    for (; count < most && count < rest_.size() && IsDigit(rest_[count]); ++count) {
      value = value * 10 + (rest_[count] - '0');
    }
    if (count < least) return false;
    Advance(count);
    number = value;
    return true;
  }

  // Up to `most` digits behind a decimal point, as a count of units of the decimal place `places`.
  int64_t TakeFraction(size_t most, size_t places) {
    const size_t count = CountDigits(most);
    int64_t units = 0;
    for (size_t i = 0; i < places; ++i) units = units * 10 + (i < count ? rest_[i] - '0' : 0);
    Advance(count);
    return units;
  }

 private:
  static bool IsDigit(char byte) { return byte >= '0' && byte <= '9'; }
  static char Capital(char byte) { return byte >= 'a' && byte <= 'z' ? static_cast<char>(byte - 'a' + 'A') : byte; }

  std::string_view rest_;
};

inline bool EqualsInAnyCase(std::string_view text, std::string_view name) {
  return text.size() == name.size() && TextCursor(text).SkipInAnyCase(name);
}

}  // namespace stoker
