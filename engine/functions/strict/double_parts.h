#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

namespace stoker::strict {

constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

// A constant with more precision than one double has.
struct Extended {
  double head;
  double tail;
};

// The head is short enough to be multiplied by any exponent exactly.
constexpr Extended kLn2 = {0x1.62e42feep-1, 0x1.a39ef35793c76p-33};

// The exponent and the first 20 bits of the fraction. The methods choose their ranges by this word alone.
inline int32_t TopWord(double x) { return static_cast<int32_t>(std::bit_cast<uint64_t>(x) >> 32 & 0x7FFFFFFF); }
inline double FromTopWord(int32_t word) { return std::bit_cast<double>(static_cast<uint64_t>(word) << 32); }
constexpr int32_t kTopWordOfOne = 0x3FF00000;

// The first 21 significant bits, so that the product of two such values is exact.
inline double Head(double x) { return std::bit_cast<double>(std::bit_cast<uint64_t>(x) >> 32 << 32); }

// For a value from 1/2 on.
inline double TimesPowerOfTwo(double x, int32_t power) {
  if (power < -1021) return std::ldexp(x, power);
  return std::bit_cast<double>(std::bit_cast<uint64_t>(x) + (static_cast<uint64_t>(power) << 52));
}

// significand * 2^exponent
struct Binary {
  double significand;
  int32_t exponent;

  int32_t top_fraction() const { return TopWord(significand) - kTopWordOfOne; }
  Binary Halved() const { return {significand * 0.5, exponent + 1}; }
};

// With a significand in [1, 2), for a positive finite value.
inline Binary Decompose(double x) {
  const int32_t lift = x < std::numeric_limits<double>::min() ? 54 : 0;
  const auto bits = std::bit_cast<uint64_t>(lift == 0 ? x : x * 0x1p54);
  return {std::bit_cast<double>((bits << 12 >> 12) | std::bit_cast<uint64_t>(1.0)),
          static_cast<int32_t>(bits >> 52) - 1023 - lift};
}

// By Horner's rule, with the constant term first.
template <typename... Higher>
double Polynomial(double x, double constant, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return constant;
  } else {
    return constant + x * Polynomial(x, higher...);
  }
}

// The c for which exp(x) = 1 + x + x * c / (2 - c), for |x| up to ln(2) / 2.
inline double ExpCorrection(double x) {
  const double square = x * x;
  return x - square * Polynomial(square, 0x1.555555555553ep-3, -0x1.6c16c16bebd93p-9, 0x1.1566aaf25de2cp-14,
                                 -0x1.bbd41c5d26bf1p-20, 0x1.6376972bea4d0p-25);
}

}  // namespace stoker::strict
