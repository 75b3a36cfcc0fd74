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

// Member by member, nulls first. Spark does not order maps, which get an arbitrary order that is always the same.
int32_t CompareNested(Type type, const StringView& left, const StringView& right);

// SparkCompare for values that may be nested.
template <typename T>
int32_t CompareAs(Type type, const T& left, const T& right) {
  if constexpr (kIsString<T>) {
    if (type.is_nested()) return CompareNested(type, left, right);
  }
  return SparkCompare(left, right);
}

// Negative, zero or positive, for two values of one type that are not null.
int32_t CompareValues(const Vector& left, int32_t left_row, const Vector& right, int32_t right_row);

}  // namespace stoker
