#include "text/printf_format.h"

#include <array>
#include <charconv>
#include <cmath>

#include "text/ascii_classes.h"
#include "text/fixed_point.h"
#include "text/utf8.h"

namespace stoker {
namespace {

constexpr int32_t kDefaultPlaces = 6;
constexpr size_t kMaxCountDigits = 3;

bool Skip(std::string_view& format, char expected) {
  if (!format.starts_with(expected)) return false;
  format.remove_prefix(1);
  return true;
}

std::optional<int32_t> TakeCount(std::string_view& format) {
  std::optional<int32_t> count;
  for (size_t i = 0; i < kMaxCountDigits && !format.empty() && ascii::IsDigit(format[0]); ++i) {
    count = count.value_or(0) * 10 + (format[0] - '0');
    format.remove_prefix(1);
  }
  return count;
}

// False if one comes twice.
bool TakeFlags(std::string_view& format, PrintfConversion& conversion) {
  const std::string_view flags = format.substr(0, format.find_first_not_of("-0,+"));
  format.remove_prefix(flags.size());
  const auto has = [&](char flag) { return flags.find(flag) != std::string_view::npos; };
  conversion.is_left_aligned = has('-');
  conversion.pads_with_zeros = has('0');
  conversion.groups_digits = has(',');
  conversion.shows_plus = has('+');
  return std::ranges::count_if(std::string_view("-0,+"), has) == std::ssize(flags);
}

bool IsAllowed(const PrintfConversion& conversion) {
  if (conversion.is_left_aligned && conversion.pads_with_zeros) return false;
  if (conversion.width == 0 && (conversion.is_left_aligned || conversion.pads_with_zeros)) return false;
  const bool has_decimal_flags = conversion.groups_digits || conversion.shows_plus;
  switch (conversion.letter) {
    case 's':
      return !has_decimal_flags && !conversion.pads_with_zeros;
    case 'd':
      return !conversion.precision;
    case 'o':
    case 'x':
    case 'X':
      return !has_decimal_flags && !conversion.precision;
    default:
      return conversion.letter == 'f';
  }
}

// Takes what follows a percent sign.
std::optional<PrintfConversion> TakeConversion(std::string_view& format, size_t& next_argument) {
  PrintfConversion conversion;
  std::string_view after_index = format;
  const int32_t index = TakeCount(after_index).value_or(0);
  if (index > 0 && Skip(after_index, '$')) {
    conversion.argument = index - 1;
    format = after_index;
  } else {
    conversion.argument = next_argument++;
  }
  if (!TakeFlags(format, conversion)) return std::nullopt;
  conversion.width = TakeCount(format).value_or(0);
  if (Skip(format, '.')) {
    conversion.precision = TakeCount(format);
    if (!conversion.precision) return std::nullopt;
  }
  if (format.empty()) return std::nullopt;
  conversion.letter = format[0];
  format.remove_prefix(1);
  return IsAllowed(conversion) ? std::optional(conversion) : std::nullopt;
}

}  // namespace

std::optional<PrintfFormat> PrintfFormat::Compile(std::string_view format) {
  if (!IsValidUtf8(format)) return std::nullopt;
  PrintfFormat compiled;
  size_t next_argument = 0;
  while (!format.empty()) {
    const char next = format[0];
    format.remove_prefix(1);
    if (next != '%' || Skip(format, '%')) {
      compiled.texts.back() += next;
    } else if (Skip(format, 'n')) {
      compiled.texts.back() += '\n';
    } else if (const std::optional<PrintfConversion> conversion = TakeConversion(format, next_argument)) {
      compiled.conversions.push_back(*conversion);
      compiled.texts.emplace_back();
    } else {
      return std::nullopt;
    }
  }
  return compiled;
}

// For the field from `start` on, which is `length` of Java's chars long.
void PrintfConversion::Justify(std::string& target, size_t start, size_t first_digit, int64_t length) const {
  if (length >= width) return;
  const bool zeros = pads_with_zeros && first_digit != std::string::npos;
  target.insert(is_left_aligned ? target.size() : (zeros ? first_digit : start), width - length, zeros ? '0' : ' ');
}

bool PrintfConversion::AppendNull(std::string& target) const {
  PrintfConversion as_text = *this;
  as_text.letter = 's';
  return as_text.AppendText(target, letter == 'X' ? "NULL" : "null");
}

bool PrintfConversion::AppendText(std::string& target, std::string_view text) const {
  if (letter != 's' || !IsValidUtf8(text)) return false;
  if (precision) {
    text = text.substr(0, SkipCharacters(text, 0, *precision));
    if (CountSupplementary(text) > 0) return false;
  }
  const size_t start = target.size();
  target += text;
  if (width > 0) Justify(target, start, std::string::npos, CountCharacters(text) + CountSupplementary(text));
  return true;
}

void PrintfConversion::AppendSigned(std::string& target, bool is_negative, ScaledDecimal number, int32_t places) const {
  const size_t start = target.size();
  if (is_negative || shows_plus) target += is_negative ? '-' : '+';
  const size_t first_digit = target.size();
  AppendFixedPoint(target, number, {.group_size = groups_digits ? 3 : 0, .min_places = places, .max_places = places},
                   TieBreak::kAwayFromZero);
  Justify(target, start, first_digit, static_cast<int64_t>(target.size() - start));
}

bool PrintfConversion::AppendInteger(std::string& target, int64_t value, int32_t bits) const {
  std::array<char, kMaxNumberLength> digits{};
  if (letter == 'f') return false;
  if (letter == 's') return AppendText(target, {digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr});
  if (letter == 'd') {
    AppendSigned(target, value < 0, {value, 0}, 0);
    return true;
  }
  const uint64_t pattern = static_cast<uint64_t>(value) & (~uint64_t{0} >> (64 - bits));
  char* end = std::to_chars(digits.begin(), digits.end(), pattern, letter == 'o' ? 8 : 16).ptr;
  if (letter == 'X') std::transform(digits.data(), end, digits.data(), ascii::ToUpper);
  const size_t start = target.size();
  target.append(digits.data(), end);
  Justify(target, start, start, end - digits.data());
  return true;
}

// Java rounds the digits that it would print, not the exact value.
bool PrintfConversion::AppendFloating(std::string& target, double value) const {
  const std::optional<ScaledDecimal> digits = JavaDigits(value);
  if (letter != 'f' || !digits) return false;
  AppendSigned(target, std::signbit(value), *digits, precision.value_or(kDefaultPlaces));
  return true;
}

}  // namespace stoker
