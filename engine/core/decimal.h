#pragma once

#include <array>

#include "core/type.h"

namespace stoker {

inline constexpr std::array<Int128, kMaxPrecision + 1> kPowersOfTen = [] {
  std::array<Int128, kMaxPrecision + 1> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

constexpr bool FitsPrecision(Int128 unscaled, int32_t precision) {
  return unscaled > -kPowersOfTen[precision] && unscaled < kPowersOfTen[precision];
}

constexpr bool FitsInt64(Int128 value) { return value == static_cast<int64_t>(value); }

constexpr UInt128 Magnitude(Int128 value) { return value < 0 ? -static_cast<UInt128>(value) : value; }

// Rounds half away from zero. The divisor is not zero.
inline Int128 DivideHalfUp(Int128 dividend, Int128 divisor) {
  const UInt128 top = Magnitude(dividend);
  const UInt128 bottom = Magnitude(divisor);
  UInt128 quotient = top / bottom;
  const UInt128 remainder = top - quotient * bottom;
  if (remainder >= bottom - remainder) ++quotient;
  return static_cast<Int128>((dividend < 0) != (divisor < 0) ? -quotient : quotient);
}

// Moves the decimal point, rounding half up. False when the result needs more than 128 bits.
inline bool Rescale(Int128& unscaled, int32_t from_scale, int32_t to_scale) {
  const int32_t shift = to_scale - from_scale;
  if (shift == 0) return true;
  if (shift > kMaxPrecision || shift < -kMaxPrecision) return false;
  if (shift > 0) return !__builtin_mul_overflow(unscaled, kPowersOfTen[shift], &unscaled);
  unscaled = DivideHalfUp(unscaled, kPowersOfTen[-shift]);
  return true;
}

}  // namespace stoker
