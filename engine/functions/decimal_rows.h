#pragma once

#include "core/copy.h"
#include "core/decimal.h"
#include "expr/row_function.h"

namespace stoker {

// The unscaled value, at `scale`, as a value of `type`. Spark decides what happens to one that does not fit.
inline Outcome<Int128> FitDecimal(Int128 unscaled, int32_t scale, Type type) {
  if (!Rescale(unscaled, scale, type.scale) || !FitsPrecision(unscaled, type.precision)) return kAskSpark;
  return unscaled;
}

// MapRows for a decimal result, from a function that computes in 128 bits.
template <typename... In, typename RowFunction>
VectorPtr MapToDecimal(Invocation& call, RowFunction function) {
  return NarrowIfPossible(call.pool, MapRows<Int128, In...>(call, function));
}

// For decimal arguments in either storage.
template <typename RowFunction>
VectorPtr MapDecimal(Invocation& call, RowFunction function) {
  return VisitDecimal(call.arguments[0]->storage(), [&]<typename T>() { return MapToDecimal<T>(call, function); });
}

template <typename Out, typename RowFunction>
VectorPtr MapDecimalPairTo(Invocation& call, RowFunction function) {
  return VisitDecimal(call.arguments[0]->storage(), [&]<typename Left>() {
    return VisitDecimal(call.arguments[1]->storage(),
                        [&]<typename Right>() { return MapRows<Out, Left, Right>(call, function); });
  });
}

template <typename RowFunction>
VectorPtr MapDecimalPair(Invocation& call, RowFunction function) {
  return NarrowIfPossible(call.pool, MapDecimalPairTo<Int128>(call, function));
}

// Decimal to decimal.
Function RescaleFunction(const Signature& signature);

}  // namespace stoker
