#include "text/number_picture.h"

#include "core/decimal.h"
#include "text/ascii_classes.h"
#include "text/utf8.h"

namespace stoker {
namespace {

bool IsJavaWhitespace(char byte) { return (byte >= '\t' && byte <= '\r') || (byte >= 0x1C && byte <= ' '); }

// Before the run of `trailing` characters at the end, so that padding stays on the outside of a sign.
void InsertBefore(std::string& target, std::string_view trailing, char character) {
  target.insert(target.find_last_not_of(trailing) + 1, 1, character);
}

void AddPadding(std::string& target) { InsertBefore(target, "+-<", ' '); }

void BlankLonePoint(std::string& target) {
  const size_t point = target.find('.');
  if (point != std::string::npos && (point + 1 == target.size() || target[point + 1] == ' ')) target[point] = ' ';
}

void AddSign(std::string& target, char sign) {
  BlankLonePoint(target);
  InsertBefore(target, " ", sign);
}

}  // namespace

std::optional<NumberPicture> NumberPicture::Compile(std::string_view format) {
  std::string upper(format);
  std::ranges::transform(upper, upper.begin(), ascii::ToUpper);
  NumberPicture picture;
  std::vector<Part>& parts = picture.parts_;
  bool is_fraction = false;
  for (std::string_view rest = upper; !rest.empty();) {
    size_t length = 1;
    if (rest[0] == '0' || rest[0] == '9') {
      length = std::min(rest.find_first_not_of("09"), rest.size());
      picture.AddGroup(rest.substr(0, length), is_fraction);
    } else if (rest[0] == '.' || rest[0] == 'D') {
      parts.push_back({Kind::kPoint});
      is_fraction = true;
    } else if (rest[0] == '$' || rest[0] == 'S') {
      parts.push_back({rest[0] == '$' ? Kind::kDollar : Kind::kSign});
    } else if (rest.starts_with("MI")) {
      parts.push_back({Kind::kMinus});
      length = 2;
    } else if (rest.starts_with("PR")) {
      parts.insert(parts.begin(), {Kind::kOpeningBracket});
      parts.push_back({Kind::kClosingBracket});
      length = 2;
    } else if ((rest[0] != ',' && rest[0] != 'G') || parts.empty() || parts.back().kind != Kind::kDigits ||
               rest.find_first_of("09") != 1) {
      return std::nullopt;
    }
    rest.remove_prefix(length);
  }
  return picture;
}

void NumberPicture::AddGroup(std::string_view digits, bool is_fraction) {
  if (parts_.empty() || parts_.back().kind != Kind::kDigits) parts_.push_back({Kind::kDigits});
  const auto count = static_cast<int32_t>(digits.size());
  parts_.back().groups.push_back({count, digits[0] == '0' && !is_fraction});
  (is_fraction ? scale_ : whole_digits_) += count;
}

class NumberPicture::Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

  // False if the text does not fit the part.
  bool Take(const Part& part) {
    switch (part.kind) {
      case Kind::kDigits:
        return TakeGroups(part.groups);
      case Kind::kPoint:
        is_fraction_ = Skip('.');
        return true;
      case Kind::kDollar:
        return text_.empty() || Skip('$');
      case Kind::kOpeningBracket:
        is_bracket_open_ = Skip('<');
        return true;
      case Kind::kClosingBracket:
        is_negative_ ^= is_bracket_open_;
        return Skip('>') == is_bracket_open_;
      default:
        if (part.kind == Kind::kMinus || !Skip('+')) is_negative_ ^= Skip('-');
        return true;
    }
  }

  Reading Finish(const NumberPicture& picture, Int128& unscaled) const {
    if (!text_.empty()) return Reading::kMismatch;
    const bool fits = places_ <= picture.scale_ && digits_ - places_ <= picture.whole_digits_;
    if (digits_ == 0 || !fits) return Reading::kLeftToSpark;
    unscaled = static_cast<Int128>(magnitude_) * kPowersOfTen[picture.scale_ - places_] * (is_negative_ ? -1 : 1);
    return Reading::kNumber;
  }

 private:
  bool Skip(char expected) {
    if (!text_.starts_with(expected)) return false;
    text_.remove_prefix(1);
    return true;
  }

  // The groups of the text line up with the last ones of the picture.
  bool TakeGroups(const std::vector<Group>& groups) {
    const auto is_in_groups = [](char byte) { return ascii::IsDigit(byte) || byte == ',' || IsJavaWhitespace(byte); };
    const size_t present = 1 + std::count(text_.begin(), std::ranges::find_if_not(text_, is_in_groups), ',');
    if (present > groups.size()) return false;
    for (size_t i = 0; i < groups.size(); ++i) {
      const int32_t count = i + present < groups.size() ? 0 : TakeGroup();
      if (groups[i].is_padded ? count != groups[i].digits : count > groups[i].digits) return false;
    }
    return true;
  }

  int32_t TakeGroup() {
    int32_t count = 0;
    for (; !text_.empty() && (ascii::IsDigit(text_[0]) || IsJavaWhitespace(text_[0])); text_.remove_prefix(1)) {
      if (!ascii::IsDigit(text_[0])) continue;
      magnitude_ = magnitude_ * 10 + (text_[0] - '0');
      ++count;
    }
    Skip(',');
    digits_ += count;
    if (is_fraction_) places_ += count;
    return count;
  }

  std::string_view text_;
  UInt128 magnitude_ = 0;
  int32_t digits_ = 0;
  int32_t places_ = 0;
  bool is_fraction_ = false;
  bool is_negative_ = false;
  bool is_bracket_open_ = false;
};

NumberPicture::Reading NumberPicture::Parse(std::string_view text, Int128& unscaled) const {
  // Java knows the digits and the spaces of other scripts.
  if (!IsAscii(text) || whole_digits_ + scale_ > kMaxPrecision) return Reading::kLeftToSpark;
  Parser parser(text);
  for (const Part& part : parts_) {
    if (!parser.Take(part)) return Reading::kMismatch;
  }
  return parser.Finish(*this, unscaled);
}

// A character for each digit of the picture: a space for a leading zero, and # throughout if the number does not fit.
std::string NumberPicture::DigitsOf(ScaledDecimal number) const {
  std::array<char, kMaxNumberLength> buffer{};
  const std::string_view plain(
      buffer.data(), FormatPlainDecimal(static_cast<Int128>(Magnitude(number.unscaled)), number.scale, buffer.data()));
  std::string_view whole = plain.substr(0, plain.find('.'));
  std::string_view fraction = plain.substr(std::min(whole.size() + 1, plain.size()));
  while (whole.starts_with('0')) whole.remove_prefix(1);
  while (fraction.ends_with('0')) fraction.remove_suffix(1);
  std::string digits;
  if (std::ssize(whole) > whole_digits_ || std::ssize(fraction) > scale_) {
    digits.append(whole_digits_ + scale_, '#');
  } else {
    digits.append(whole_digits_ - whole.size(), ' ').append(whole);
    digits.append(fraction).append(scale_ - fraction.size(), '0');
  }
  return digits;
}

void NumberPicture::FormatGroups(std::string& target, const Part& part, std::string_view& digits) {
  const auto add = [&](char character) {
    if (character == ' ') {
      AddPadding(target);
    } else {
      target += character;
    }
  };
  for (const Group& group : part.groups) {
    if (&group != part.groups.data()) add(ascii::IsDigit(target.back()) ? ',' : ' ');
    for (const char digit : digits.substr(0, group.digits)) add(digit == ' ' && group.is_padded ? '0' : digit);
    digits.remove_prefix(group.digits);
  }
}

void NumberPicture::Format(std::string& target, ScaledDecimal number) const {
  const std::string all_digits = DigitsOf(number);
  std::string_view digits = all_digits;
  const bool is_negative = number.unscaled < 0;
  for (const Part& part : parts_) {
    if (part.kind == Kind::kDigits) {
      FormatGroups(target, part, digits);
    } else if (part.kind == Kind::kPoint) {
      if (target.ends_with(' ')) target.back() = '0';
      target += '.';
    } else if (part.kind == Kind::kDollar) {
      target += '$';
    } else if (part.kind == Kind::kOpeningBracket) {
      if (is_negative) target += '<';
    } else if (is_negative) {
      AddSign(target, part.kind == Kind::kClosingBracket ? '>' : '-');
    } else if (part.kind == Kind::kSign) {
      AddSign(target, '+');
    } else {
      target += part.kind == Kind::kMinus ? " " : "  ";
    }
  }
  BlankLonePoint(target);
  if (target.empty() || target == "+" || target == "-") target = "0";
}

}  // namespace stoker
