#include <array>

#include "functions/strict/double_parts.h"
#include "functions/strict/strict_math.h"

namespace stoker::strict {
namespace {

// log((1 + s) / (1 - s)) = 2s + s * (these times s^2, s^4 and so on)
constexpr std::array kSeries = {0x1.5555555555593p-1, 0x1.999999997fa04p-2, 0x1.2492494229359p-2, 0x1.c71c51d8e78afp-3,
                                0x1.7466496cb03dep-3, 0x1.39a09d078c69fp-3, 0x1.2f112df3e5244p-3};

bool IsPositiveAndFinite(double x) { return x > 0 && x < kInfinity; }

// twos * ln(2) + lost + log(1 + offset), where `lost` is what the reduction to `offset` rounded away.
double Log1pOfReduced(int32_t twos, double offset, double lost, bool is_near_zero) {
  const double half_square = 0.5 * offset * offset;
  const double tail = twos * kLn2.tail + lost;
  if (is_near_zero) return twos * kLn2.head - ((half_square * (1 - 2.0 / 3 * offset) - tail) - offset);
  const double ratio = offset / (2 + offset);
  const double square = ratio * ratio;
  const double series =
      square * Polynomial(square, kSeries[0], kSeries[1], kSeries[2], kSeries[3], kSeries[4], kSeries[5], kSeries[6]);
  return twos * kLn2.head - ((half_square - (ratio * (half_square + series) + tail)) - offset);
}

}  // namespace

double Log(double x) {
  if (!IsPositiveAndFinite(x)) return std::log(x);
  const Binary parts = Decompose(x);
  const int32_t fraction = parts.top_fraction();
  const auto [significand, twos] = fraction < 0x6A09C ? parts : parts.Halved();
  const double offset = significand - 1;
  const double head = twos * kLn2.head;
  const double tail = twos * kLn2.tail;
  if (fraction == 0 || fraction >= 0xFFFFE)
    return head - ((offset * offset * (0.5 - 1.0 / 3 * offset) - tail) - offset);

  const double ratio = offset / (2 + offset);
  const double square = ratio * ratio;
  const double fourth = square * square;
  const double series = square * Polynomial(fourth, kSeries[0], kSeries[2], kSeries[4], kSeries[6]) +
                        fourth * Polynomial(fourth, kSeries[1], kSeries[3], kSeries[5]);
  const bool is_near_root_of_two = fraction >= 0x6147A && fraction <= 0x6B851;
  if (!is_near_root_of_two) return head - ((ratio * (offset - series) - tail) - offset);
  const double half_square = 0.5 * offset * offset;
  return head - ((half_square - (ratio * (half_square + series) + tail)) - offset);
}

double Log10(double x) {
  constexpr Extended kLog10Of2 = {0x1.34413509f6p-2, 0x1.9fef311f12b36p-42};
  constexpr double kLog10OfE = 0x1.bcb7b1526e50ep-2;
  if (!IsPositiveAndFinite(x)) return std::log(x);
  const auto [significand, twos] = x < 1 ? Decompose(x).Halved() : Decompose(x);
  return (twos * kLog10Of2.tail + kLog10OfE * Log(significand)) + twos * kLog10Of2.head;
}

double Log1p(double x) {
  const double sum = 1 + x;
  if (!IsPositiveAndFinite(sum)) return std::log(sum);
  if (std::abs(x) < 0x1p-29) return x - x * x * 0.5;
  // The sum is between the square roots of 1/2 and 2.
  if (TopWord(x) < (x < 0 ? 0x3FD2BEC4 : 0x3FDA827A)) return Log1pOfReduced(0, x, 0, false);

  const bool absorbs_one = x >= 0x1p53;
  const Binary parts = Decompose(absorbs_one ? x : sum);
  const int32_t fraction = parts.top_fraction();
  const auto [significand, twos] = fraction < 0x6A09E ? parts : parts.Halved();
  const double rounded_away = parts.exponent > 0 ? 1 - (sum - x) : x - (sum - 1);
  const double lost = absorbs_one || twos == 0 ? 0 : rounded_away / sum;
  return Log1pOfReduced(twos, significand - 1, lost, fraction == 0 || fraction >= 0xFFFFD);
}

}  // namespace stoker::strict
