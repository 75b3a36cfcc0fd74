#include <algorithm>

#include "functions/strict/double_parts.h"
#include "functions/strict/strict_math.h"

namespace stoker::strict {
namespace {

// The sum of two values, with a short head.
Extended ShortSum(double large, double small) {
  const double head = Head(large + small);
  return {head, small - (head - large)};
}

// 3/2 * log(x / center), for x near the center.
Extended ScaledLog(double x, double center) {
  const double difference = x - center;
  const double reciprocal = 1 / (x + center);
  const double ratio = difference * reciprocal;
  const double ratio_head = Head(ratio);
  const double sum_head = FromTopWord((TopWord(x) >> 1 | 0x20000000) + (center == 1 ? 0x80000 : 0xC0000));
  const double sum_tail = x - (sum_head - center);
  const double ratio_tail = reciprocal * ((difference - ratio_head * sum_head) - ratio_head * sum_tail);

  const double square = ratio * ratio;
  const double series = Polynomial(square, 0x1.3333333333303p-1, 0x1.b6db6db6fabffp-2, 0x1.55555518f264dp-2,
                                   0x1.17460a91d4101p-2, 0x1.d864a93c9db65p-3, 0x1.a7e284a454eefp-3);
  const double small_terms = square * square * series + ratio_tail * (ratio_head + ratio);
  const double head_square = ratio_head * ratio_head;
  const double factor_head = Head(3 + head_square + small_terms);
  const double factor_tail = small_terms - ((factor_head - 3) - head_square);
  return ShortSum(ratio_head * factor_head, ratio_tail * factor_head + factor_tail * ratio);
}

Extended Log2(double x) {
  // 2 / (3 ln(2)), whole and in two parts.
  constexpr double kToBinary = 0x1.ec709dc3a03fdp-1;
  constexpr Extended kToBinaryParts = {0x1.ec709ep-1, -0x1.e2fe0145b01f5p-28};
  constexpr Extended kLog2OfThreeHalves = {0x1.2b8034p-1, 0x1.cfdeb43cfd006p-27};

  const Binary parts = Decompose(x);
  const bool is_above_root_of_three = parts.top_fraction() >= 0xBB67A;
  const bool is_near_three_halves = parts.top_fraction() > 0x3988E && !is_above_root_of_three;
  const auto [significand, twos] = is_above_root_of_three ? parts.Halved() : parts;
  const Extended center = is_near_three_halves ? kLog2OfThreeHalves : Extended{0, 0};
  const Extended scaled = ScaledLog(significand, is_near_three_halves ? 1.5 : 1);
  const double large = kToBinaryParts.head * scaled.head;
  const double small = kToBinaryParts.tail * scaled.head + scaled.tail * kToBinary + center.tail;
  const double head = Head(((large + small) + center.head) + twos);
  return {head, small - (((head - twos) - center.head) - large)};
}

double Exp2(Extended power) {
  constexpr double kWholeLn2 = 0x1.62e42fefa39efp-1;
  constexpr Extended kShortLn2 = {0x1.62e43p-1, -0x1.05c610ca86c39p-29};
  constexpr double kOverflowMargin = 8.0085662595372944372e-17;

  const double sum = power.tail + power.head;
  if (sum > 1024 || (sum == 1024 && power.tail + kOverflowMargin > sum - power.head)) return kInfinity;
  if (sum < -1075 || (sum == -1075 && power.tail <= sum - power.head)) return 0;
  const int32_t twos = std::abs(Head(sum)) > 0.5 ? static_cast<int32_t>(Head(sum) + std::copysign(0.5, sum)) : 0;

  const Extended rest = ShortSum(power.head - twos, power.tail);
  const double large = rest.head * kShortLn2.head;
  const double small = rest.tail * kWholeLn2 + rest.head * kShortLn2.tail;
  const double natural = large + small;
  const double lost = small - (natural - large);
  const double correction = ExpCorrection(natural);
  return TimesPowerOfTwo(1 - ((natural * correction / (correction - 2) - (lost + natural * lost)) - natural), twos);
}

double PowOfPositive(double base, double exponent) {
  const Extended logarithm = Log2(base);
  const double head = Head(exponent);
  return Exp2({head * logarithm.head, (exponent - head) * logarithm.head + exponent * logarithm.tail});
}

}  // namespace

std::optional<double> Pow(double base, double exponent) {
  if (exponent == 0) return 1;
  if (std::isnan(base) || std::isnan(exponent)) return kNaN;
  if (std::abs(exponent) >= 0x1p31) return std::nullopt;
  // These results are exact, and Java and C agree on their signs.
  if (base == 0 || std::isinf(base) || std::abs(base) == 1) return std::pow(base, exponent);
  if (exponent == 2) return base * base;
  if (exponent == 1) return base;
  if (exponent == 0.5) return std::sqrt(base);
  if (exponent == -1) return 1 / base;
  if (base > 0) return PowOfPositive(base, exponent);
  const auto whole = static_cast<int32_t>(exponent);
  if (whole != exponent) return kNaN;
  return (whole % 2 == 0 ? 1 : -1) * PowOfPositive(-base, exponent);
}

// A third of the exponent gives 5 bits, a rational step 23, and one of Newton's steps the rest.
double Cbrt(double x) {
  if (x == 0 || !std::isfinite(x)) return x;
  const double size = std::abs(x);
  const double guess =
      FromTopWord(std::isnormal(size) ? TopWord(size) / 3 + 715094163 : TopWord(size * 0x1p54) / 3 + 696219795);
  const double shifted = 19.0 / 35 + guess * guess / size * guess;
  const double better = guess * (5.0 / 14 + 45.0 / 28 / (shifted + 99.0 / 70 - 864.0 / 1225 / shifted));
  const double above = FromTopWord(TopWord(better) + 1);
  const double below = size / (above * above);
  return std::copysign(above + above * ((below - above) / (2 * above + below)), x);
}

std::optional<double> Hypot(double x, double y) {
  if (!std::isfinite(x) || !std::isfinite(y)) return std::hypot(x, y);
  const double longer = std::max(std::abs(x), std::abs(y));
  const double shorter = std::min(std::abs(x), std::abs(y));
  if (shorter == 0 || TopWord(longer) - TopWord(shorter) > 60 << 20) return longer + shorter;
  if (longer > 0x1p500 || shorter < 0x1p-500) return std::nullopt;
  const double gap = longer - shorter;
  if (gap > shorter) {
    const double head = Head(longer);
    return std::sqrt(head * head + (shorter * shorter + (longer - head) * (longer + head)));
  }
  // The sum of the squares is twice the product plus the square of the gap.
  const double twice = 2 * longer;
  const double cross_terms = Head(twice) * (shorter - Head(shorter)) + (twice - Head(twice)) * shorter;
  return std::sqrt(Head(twice) * Head(shorter) + (gap * gap + cross_terms));
}

}  // namespace stoker::strict
