#pragma once

#include <limits>

#include "expr/function.h"

// For the aggregates that compute in doubles, whatever the type of their argument.

namespace stoker {

// Java's cast of a double. To an integer it saturates at the limits of int or long, and gives 0 for NaN.
template <typename T>
T JavaCast(double value) {
  if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(value);
  } else if constexpr (sizeof(T) < sizeof(int32_t)) {
    return static_cast<T>(JavaCast<int32_t>(value));
  } else {
    constexpr auto kLeast = static_cast<double>(std::numeric_limits<T>::min());
    if (value >= -kLeast) return std::numeric_limits<T>::max();
    return value == value ? static_cast<T>(std::max(value, kLeast)) : 0;
  }
}

// Integers that order as Java's Double.compare does: NaN last, and -0.0 before 0.0.
inline int64_t ToOrderedBits(double value) {
  const auto bits = std::bit_cast<int64_t>(value == value ? value : std::numeric_limits<double>::quiet_NaN());
  return bits < 0 ? bits ^ INT64_MAX : bits;
}
inline double FromOrderedBits(int64_t bits) { return std::bit_cast<double>(bits < 0 ? bits ^ INT64_MAX : bits); }

// Of numbers, and of the integers that stand for dates, timestamps and intervals.
VectorPtr ToDoubles(MemoryPool& pool, const VectorPtr& values);

// The way back. A decimal is null where only Spark knows what it becomes.
MutableVectorPtr FromDoubles(MemoryPool& pool, Type type, std::span<const double> values);

// Writes a result for each percentage. False for a null row.
using PercentileFinder = std::function<bool(int32_t row, std::span<const double> percentages, double* results)>;

// A percentile or an array of them for each row. The call's second argument is a constant array of percentages.
VectorPtr MapPercentiles(Invocation& call, const PercentileFinder& find);

}  // namespace stoker
