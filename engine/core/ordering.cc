#include "core/ordering.h"

namespace stoker {

int32_t CompareValues(const Vector& left, int32_t left_row, const Vector& right, int32_t right_row) {
  if (left.storage() != right.storage()) {
    const auto wide = [](const Vector& vector, int32_t row) {
      return VisitDecimal(vector.storage(), [&]<typename T>() -> Int128 { return vector.reader<T>()[row]; });
    };
    return SparkCompare(wide(left, left_row), wide(right, right_row));
  }
  return VisitStorage(left.storage(), [&]<typename T>() {
    return SparkCompare(left.reader<T>()[left_row], right.reader<T>()[right_row]);
  });
}

}  // namespace stoker
