#include "functions/long_division.h"

namespace stoker {
namespace {

// The arithmetic here is by hand, with digits of 64 bits.
constexpr int32_t kDigitBits = 64;

UInt128 Low(UInt128 value) { return static_cast<uint64_t>(value); }
UInt128 High(UInt128 value) { return value >> kDigitBits; }

UInt128 UpperHalfOfProduct(UInt128 left, UInt128 right) {
  const UInt128 first = High(left) * Low(right) + High(Low(left) * Low(right));
  const UInt128 second = Low(left) * High(right) + Low(first);
  return High(left) * High(right) + High(first) + High(second);
}

// Brings down one digit. The divisor has its top bit set, so a guess from its first digit is at most two too large.
Division NextDigit(UInt128 remainder, UInt128 digit, UInt128 divisor) {
  UInt128 guess = remainder / High(divisor);
  UInt128 rest = remainder - guess * High(divisor);
  while (High(rest) == 0 && (High(guess) != 0 || guess * Low(divisor) > (rest << kDigitBits | digit))) {
    --guess;
    rest += High(divisor);
  }
  return {guess, (remainder << kDigitBits | digit) - guess * divisor};
}

}  // namespace

std::optional<Division> DivideProduct(UInt128 left, UInt128 right, UInt128 divisor) {
  UInt128 upper = UpperHalfOfProduct(left, right);
  UInt128 lower = left * right;
  if (upper >= divisor) return std::nullopt;
  if (upper == 0) return Division{lower / divisor, lower % divisor};
  const int32_t shift = std::countl_zero(divisor);
  if (shift > 0) upper = upper << shift | lower >> (2 * kDigitBits - shift);
  lower <<= shift;
  const Division first = NextDigit(upper, High(lower), divisor << shift);
  const Division second = NextDigit(first.remainder, Low(lower), divisor << shift);
  return Division{first.quotient << kDigitBits | second.quotient, second.remainder >> shift};
}

}  // namespace stoker
