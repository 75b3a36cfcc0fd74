#include "functions/strict/double_parts.h"
#include "functions/strict/strict_math.h"

namespace stoker::strict {
namespace {

constexpr Extended kPi = {0x1.921fb54442d18p1, 0x1.1a62633145c07p-53};
constexpr Extended kHalfPi = {kPi.head / 2, kPi.tail / 2};
constexpr Extended kQuarterPi = {kPi.head / 4, kPi.tail / 4};
constexpr Extended kAtanOfHalf = {0x1.dac670561bb4fp-2, 0x1.a2b7f222f65e2p-56};
constexpr Extended kAtanOfThreeHalves = {0x1.f730bd281f69bp-1, 0x1.007887af0cbbdp-56};

// asin(x) / x - 1, for x^2 up to 1/4.
double AsinExcess(double square) {
  const double numerator =
      square * Polynomial(square, 0x1.5555555555555p-3, -0x1.4d61203eb6f7dp-2, 0x1.9c1550e884455p-3,
                          -0x1.48228b5688f3bp-5, 0x1.9efe07501b288p-11, 0x1.23de10dfdf709p-15);
  return numerator /
         Polynomial(square, 1, -0x1.33a271c8a2d4bp1, 0x1.02ae59c598ac8p1, -0x1.6066c1b8d0159p-1, 0x1.3b8c5b12e9282p-4);
}

Extended SplitRoot(double square, double root) {
  const double head = Head(root);
  return {head, (square - head * head) / (root + head)};
}

// x - atan(x), for |x| up to 7/16.
double AtanShortfall(double x) {
  const double square = x * x;
  const double fourth = square * square;
  const double positive = square * Polynomial(fourth, 0x1.555555555550dp-2, 0x1.24924920083ffp-3, 0x1.745cdc54c206ep-4,
                                              0x1.10d66a0d03d51p-4, 0x1.97b4b24760debp-5, 0x1.0ad3ae322da11p-6);
  const double negative = fourth * Polynomial(fourth, -0x1.999999998ebc4p-3, -0x1.c71c6fe231671p-4,
                                              -0x1.3b0f2af749a6dp-4, -0x1.dde2d52defd9ap-5, -0x1.2b4442c6a6c2fp-5);
  return x * (positive + negative);
}

double AddAtan(Extended angle, double x) { return angle.head - ((AtanShortfall(x) - angle.tail) - x); }

double AtanOfPositive(double x) {
  if (x < 7.0 / 16) return x - AtanShortfall(x);
  if (x < 11.0 / 16) return AddAtan(kAtanOfHalf, (2 * x - 1) / (2 + x));
  if (x < 19.0 / 16) return AddAtan(kQuarterPi, (x - 1) / (x + 1));
  if (x < 39.0 / 16) return AddAtan(kAtanOfThreeHalves, (x - 1.5) / (1 + 1.5 * x));
  return AddAtan(kHalfPi, -1 / x);
}

}  // namespace

// Beyond 1/2, this and Acos go by the sine of half the angle to the vertical.
double Asin(double x) {
  const double size = std::abs(x);
  if (!(size <= 1)) return kNaN;
  if (size < 0x1p-27) return x;
  if (size < 0.5) return x + x * AsinExcess(x * x);
  const double square = (1 - size) * 0.5;
  const double root = std::sqrt(square);
  const double excess = AsinExcess(square);
  if (TopWord(size) >= TopWord(0.975)) {
    return std::copysign(kHalfPi.head - (2 * (root + root * excess) - kHalfPi.tail), x);
  }
  const auto [head, tail] = SplitRoot(square, root);
  const double small_terms = 2 * root * excess - (kHalfPi.tail - 2 * tail);
  return std::copysign(kQuarterPi.head - (small_terms - (kQuarterPi.head - 2 * head)), x);
}

double Acos(double x) {
  const double size = std::abs(x);
  if (!(size <= 1)) return kNaN;
  if (x == 1) return 0;
  if (size < 0.5) return kHalfPi.head - (x - (kHalfPi.tail - x * AsinExcess(x * x)));
  const double square = (1 - size) * 0.5;
  const double root = std::sqrt(square);
  const double excess = AsinExcess(square) * root;
  if (x < 0) return kPi.head - 2 * (root + (excess - kHalfPi.tail));
  const auto [head, tail] = SplitRoot(square, root);
  return 2 * (head + (excess + tail));
}

double Atan(double x) { return std::copysign(AtanOfPositive(std::abs(x)), x); }

double Atan2(double y, double x) {
  // Every library agrees on the multiples of pi / 4.
  if (y == 0 || x == 0 || !std::isfinite(y) || !std::isfinite(x)) return std::atan2(y, x);
  const bool is_steep = (TopWord(y) - TopWord(x)) >> 20 > 60;
  const double angle = is_steep ? kHalfPi.head : AtanOfPositive(std::abs(y / x));
  return std::copysign(x > 0 ? angle : kPi.head - (angle - kPi.tail), y);
}

}  // namespace stoker::strict
