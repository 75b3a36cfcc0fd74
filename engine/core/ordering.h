#pragma once

#include <type_traits>

#include "core/vector.h"

namespace stoker {

// Spark's order of values: NaN equals itself and is above everything, and the two zeros are equal.

template <typename T>
bool SparkEqual(const T& left, const T& right) {
  if constexpr (std::is_floating_point_v<T>) {
    return (left == right) | ((left != left) & (right != right));
  } else {
    return left == right;
  }
}

template <typename T>
bool SparkLess(const T& left, const T& right) {
  if constexpr (std::is_floating_point_v<T>) {
    return (left < right) | ((left == left) & (right != right));
  } else {
    return left < right;
  }
}

template <typename T>
int32_t SparkCompare(const T& left, const T& right) {
  return int32_t{SparkLess(right, left)} - int32_t{SparkLess(left, right)};
}

// Negative, zero or positive, for two values of one type that are not null.
int32_t CompareValues(const Vector& left, int32_t left_row, const Vector& right, int32_t right_row);

}  // namespace stoker
