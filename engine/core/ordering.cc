#include "core/ordering.h"

#include "core/nested_view.h"

namespace stoker {

namespace {

template <typename View>
int32_t CompareMembers(Type type, const View& left, const View& right, int32_t index) {
  if (left.IsNull(index) || right.IsNull(index)) return int32_t{right.IsNull(index)} - int32_t{left.IsNull(index)};
  return VisitStorage(type.widest_storage(), [&]<typename T>() {
    return CompareAs(type, left.template Get<T>(index), right.template Get<T>(index));
  });
}

}  // namespace

int32_t CompareNested(Type type, const StringView& left, const StringView& right) {
  if (type.kind == TypeKind::kMap) return SparkCompare(left, right);
  if (type.kind == TypeKind::kStruct) {
    for (int32_t field = 0; field < std::ssize(type.children()); ++field) {
      const int32_t order = CompareMembers(type.child(field), StructView(left, type), StructView(right, type), field);
      if (order != 0) return order;
    }
    return 0;
  }
  const ArrayView first(left);
  const ArrayView second(right);
  for (int32_t i = 0; i < std::min(first.size(), second.size()); ++i) {
    if (const int32_t order = CompareMembers(type.child(0), first, second, i); order != 0) return order;
  }
  return SparkCompare(first.size(), second.size());
}

int32_t CompareValues(const Vector& left, int32_t left_row, const Vector& right, int32_t right_row) {
  if (left.storage() != right.storage()) {
    const auto wide = [](const Vector& vector, int32_t row) {
      return VisitDecimal(vector.storage(), [&]<typename T>() -> Int128 { return vector.reader<T>()[row]; });
    };
    return SparkCompare(wide(left, left_row), wide(right, right_row));
  }
  return VisitStorage(left.storage(), [&]<typename T>() {
    return CompareAs(left.type(), left.reader<T>()[left_row], right.reader<T>()[right_row]);
  });
}

}  // namespace stoker
