#include "functions/strict/double_parts.h"
#include "functions/strict/strict_math.h"

namespace stoker::strict {
namespace {

constexpr double kLargestExpArgument = 0x1.62e42fefa39efp9;
constexpr double kSmallestExpArgument = -0x1.74910d52d3051p9;
constexpr int32_t kTopWordOfHalfLn2 = 0x3FD62E42;

// From here on, exp(-x) is lost beside exp(x).
constexpr double kOneSided = 22;

// x = twos * ln(2) + head - tail
struct Reduced {
  int32_t twos;
  double head;
  double tail;
};

Reduced ReduceByLn2(double x) {
  constexpr int32_t kTopWordOfThreeHalvesLn2 = 0x3FF0A2B2;
  if (TopWord(x) <= kTopWordOfHalfLn2) return {0, x, 0};
  const double nearest =
      TopWord(x) < kTopWordOfThreeHalvesLn2 ? std::copysign(1.0, x) : 0x1.71547652b82fep0 * x + std::copysign(0.5, x);
  const auto twos = static_cast<int32_t>(nearest);
  return {twos, x - twos * kLn2.head, twos * kLn2.tail};
}

// 2^twos * (1 + rest - excess) - 1, in the order that cancels least.
double ScaleLessOne(int32_t twos, double rest, double excess) {
  if (twos == -1) return 0.5 * (rest - excess) - 0.5;
  if (twos == 1) return rest < -0.25 ? -2 * (excess - (rest + 0.5)) : 1 + 2 * (rest - excess);
  if (twos < 0 || twos > 56) return TimesPowerOfTwo(1 - (excess - rest), twos) - 1;
  const double scaled_one = TimesPowerOfTwo(1, -twos);
  if (twos < 20) return TimesPowerOfTwo((1 - scaled_one) - (excess - rest), twos);
  return TimesPowerOfTwo((rest - (excess + scaled_one)) + 1, twos);
}

// exp(x) / 2, also where exp(x) itself would overflow.
double HalfExp(double x) {
  if (TopWord(x) < TopWord(kLargestExpArgument)) return 0.5 * Exp(x);
  const double root = Exp(0.5 * x);
  return 0.5 * root * root;
}

}  // namespace

double Exp(double x) {
  if (!(x <= kLargestExpArgument)) return x + kInfinity;
  if (x < kSmallestExpArgument) return 0;
  if (std::abs(x) < 0x1p-28) return 1 + x;
  const auto [twos, head, tail] = ReduceByLn2(x);
  const double rest = head - tail;
  const double correction = ExpCorrection(rest);
  return TimesPowerOfTwo(1 - ((tail - rest * correction / (2 - correction)) - head), twos);
}

double Expm1(double x) {
  constexpr int32_t kTopWordOf56Ln2 = 0x4043687A;
  if (!(x <= kLargestExpArgument)) return x + kInfinity;
  if (x < 0 && TopWord(x) >= kTopWordOf56Ln2) return -1;
  if (std::abs(x) < 0x1p-54) return x;
  const auto [twos, head, tail] = ReduceByLn2(x);
  const double rest = head - tail;
  const double half = 0.5 * rest;
  const double half_square = rest * half;
  const double series = Polynomial(half_square, 1, -0x1.11111111110f4p-5, 0x1.a01a019fe5585p-10, -0x1.4ce199eaadbb7p-14,
                                   0x1.0cfca86e65239p-18, -0x1.afdb76e09c32dp-23);
  const double pivot = 3 - series * half;
  const double error = half_square * ((series - pivot) / (6 - rest * pivot));
  if (twos == 0) return rest - (rest * error - half_square);
  const double lost = (head - rest) - tail;
  return ScaleLessOne(twos, rest, (rest * (error - lost) - lost) - half_square);
}

double Sinh(double x) {
  const double size = std::abs(x);
  if (size < 0x1p-28) return x;
  if (!(size < kOneSided)) return std::copysign(HalfExp(size), x);
  const double grown = Expm1(size);
  const double twice = size < 1 ? 2 * grown - grown * grown / (grown + 1) : grown + grown / (grown + 1);
  return std::copysign(0.5 * twice, x);
}

double Cosh(double x) {
  const double size = std::abs(x);
  if (!(size < kOneSided)) return HalfExp(size);
  if (TopWord(size) > kTopWordOfHalfLn2) {
    const double power = Exp(size);
    return 0.5 * power + 0.5 / power;
  }
  const double grown = Expm1(size);
  return 1 + grown * grown / (2 * (1 + grown));
}

double Tanh(double x) {
  const double size = std::abs(x);
  if (!(size >= 0x1p-55)) return x;
  if (size >= kOneSided) return std::copysign(1.0, x);
  if (size >= 1) return std::copysign(1 - 2 / (Expm1(2 * size) + 2), x);
  const double shrunk = Expm1(-2 * size);
  return std::copysign(shrunk / (shrunk + 2), x);
}

}  // namespace stoker::strict
