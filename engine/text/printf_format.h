#pragma once

#include <string>
#include <vector>

#include "text/numbers.h"

namespace stoker {

// One of %s, %d, %x, %X, %o and %f in a format of java.util.Formatter.
// Each Append is false for a value that Java rejects, or that is left to it.
struct PrintfConversion {
  char letter = 0;
  // From 0.
  size_t argument = 0;
  int32_t width = 0;
  std::optional<int32_t> precision;
  bool is_left_aligned = false;
  bool pads_with_zeros = false;
  bool groups_digits = false;
  bool shows_plus = false;

  bool AppendNull(std::string& target) const;
  bool AppendText(std::string& target, std::string_view text) const;
  // `bits` is the width of its type.
  bool AppendInteger(std::string& target, int64_t value, int32_t bits) const;
  // For %f.
  bool AppendFloating(std::string& target, double value) const;

 private:
  void AppendSigned(std::string& target, bool is_negative, ScaledDecimal number, int32_t places) const;
  void Justify(std::string& target, size_t start, size_t first_digit, int64_t length) const;
};

struct PrintfFormat {
  // Empty for a format that Java rejects, or that has other conversions or flags.
  static std::optional<PrintfFormat> Compile(std::string_view format);

  // One before each conversion, and one after the last.
  std::vector<std::string> texts{1};
  std::vector<PrintfConversion> conversions;
};

}  // namespace stoker
