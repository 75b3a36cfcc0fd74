#pragma once

#include <optional>

#include "core/bytes.h"

namespace stoker {

struct Division {
  UInt128 quotient;
  UInt128 remainder;
};

// left * right / divisor, with a product of up to 256 bits. Empty if the quotient needs more than 128.
std::optional<Division> DivideProduct(UInt128 left, UInt128 right, UInt128 divisor);

}  // namespace stoker
