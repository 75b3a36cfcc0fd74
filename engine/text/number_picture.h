#pragma once

#include <string>
#include <vector>

#include "text/numbers.h"

namespace stoker {

// A format of to_number and to_char, such as S$9,990.99. Spark's analyzer has checked the order of its parts.
class NumberPicture {
 public:
  enum class Reading : uint8_t { kNumber, kMismatch, kLeftToSpark };

  static std::optional<NumberPicture> Compile(std::string_view format);

  // Gives the number at the picture's scale.
  Reading Parse(std::string_view text, Int128& unscaled) const;

  // To an empty target.
  void Format(std::string& target, ScaledDecimal number) const;

 private:
  enum class Kind : uint8_t { kDigits, kPoint, kDollar, kSign, kMinus, kOpeningBracket, kClosingBracket };

  // The digits between two commas.
  struct Group {
    int32_t digits;
    // Before the point, a group that starts with 0 must be full.
    bool is_padded;
  };

  struct Part {
    Kind kind;
    std::vector<Group> groups;
  };

  class Parser;

  void AddGroup(std::string_view digits, bool is_fraction);
  std::string DigitsOf(ScaledDecimal number) const;
  static void FormatGroups(std::string& target, const Part& part, std::string_view& digits);

  std::vector<Part> parts_;
  int32_t whole_digits_ = 0;
  int32_t scale_ = 0;
};

}  // namespace stoker
