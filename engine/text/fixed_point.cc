#include "text/fixed_point.h"

#include "core/decimal.h"

namespace stoker {
namespace {

constexpr size_t kMaxPatternLength = 100;

// Whether the text is any number of `first`, and then any number of `second`.
bool IsRunOf(std::string_view text, std::string_view first, std::string_view second) {
  return text.find_first_not_of(second, text.find_first_not_of(first)) == std::string_view::npos;
}

int32_t CountZeros(std::string_view text) { return static_cast<int32_t>(std::ranges::count(text, '0')); }

ScaledDecimal RoundedMagnitude(ScaledDecimal number, int32_t places, TieBreak tie_break) {
  const auto magnitude = static_cast<Int128>(Magnitude(number.unscaled));
  const int32_t dropped = number.scale - places;
  if (dropped <= 0) return {magnitude, number.scale};
  if (dropped > kMaxPrecision) return {0, places};
  const Int128 kept = magnitude / kPowersOfTen[dropped];
  const Int128 past_half = magnitude - kept * kPowersOfTen[dropped] - kPowersOfTen[dropped] / 2;
  const bool tie_goes_up = tie_break == TieBreak::kAwayFromZero || (tie_break == TieBreak::kToEven && kept % 2 == 1);
  return {kept + (past_half > 0 || (past_half == 0 && tie_goes_up) ? 1 : 0), places};
}

}  // namespace

std::optional<FixedPointLayout> FixedPointLayout::Compile(std::string_view pattern) {
  const std::string_view whole = pattern.substr(0, pattern.find('.'));
  const std::string_view fraction = pattern.substr(std::min(whole.size() + 1, pattern.size()));
  if (whole.empty() || whole.ends_with(',') || pattern.ends_with('.') || pattern.size() > kMaxPatternLength ||
      !IsRunOf(whole, "#,", "0,") || !IsRunOf(fraction, "0", "#")) {
    return std::nullopt;
  }
  const size_t comma = whole.rfind(',');
  // Java reads #.# as 0.#
  const bool implies_zero = CountZeros(pattern) == 0 && !fraction.empty();
  return FixedPointLayout{
      .min_whole_digits = implies_zero ? 1 : CountZeros(whole),
      .group_size = comma == std::string_view::npos ? 0 : static_cast<int32_t>(whole.size() - comma - 1),
      .min_places = CountZeros(fraction),
      .max_places = static_cast<int32_t>(fraction.size())};
}

bool IsHalfway(ScaledDecimal number, int32_t places) {
  const int32_t dropped = number.scale - places;
  if (dropped <= 0 || dropped > kMaxPrecision) return false;
  return static_cast<Int128>(Magnitude(number.unscaled)) % kPowersOfTen[dropped] == kPowersOfTen[dropped] / 2;
}

void AppendFixedPoint(std::string& target, ScaledDecimal number, const FixedPointLayout& layout, TieBreak tie_break) {
  const ScaledDecimal rounded = RoundedMagnitude(number, layout.max_places, tie_break);
  std::array<char, kMaxNumberLength> digits{};
  const int64_t count = FormatPlainDecimal(rounded.unscaled, 0, digits.data()) - digits.data();
  const int64_t point = count - rounded.scale;
  const auto digit_at = [&](int64_t index) { return index >= 0 && index < count ? digits[index] : '0'; };

  int32_t places = std::max(rounded.scale, layout.min_places);
  while (places > layout.min_places && digit_at(point + places - 1) == '0') --places;
  const int64_t least_whole_digits = std::max(layout.min_whole_digits, places == 0 ? 1 : 0);
  for (int64_t left = std::max(rounded.unscaled == 0 ? 0 : point, least_whole_digits); left > 0; --left) {
    target += digit_at(point - left);
    if (layout.group_size > 0 && left > 1 && (left - 1) % layout.group_size == 0) target += ',';
  }
  if (places > 0) target += '.';
  for (int32_t place = 0; place < places; ++place) target += digit_at(point + place);
}

}  // namespace stoker
