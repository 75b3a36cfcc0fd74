#include "tests/row_model.h"

#include <cmath>

namespace stoker {
namespace {

using RowPointers = std::vector<const Row*>;

std::string Describe(const Value& value) {
  if (value.is_null) return "null";
  if (!value.bytes.empty()) return std::to_string(value.bytes.size()) + " bytes '" + value.bytes.substr(0, 16) + "'";
  const auto low = static_cast<int64_t>(value.number);
  if (low == value.number) return std::to_string(low);
  return std::to_string(static_cast<int64_t>(value.number >> 64)) + ":" + std::to_string(static_cast<uint64_t>(low));
}

std::string Describe(const RowPointers& rows, size_t position) {
  if (position == rows.size()) return "no row";
  std::string text = "[ ";
  for (const Value& value : *rows[position]) text.append(Describe(value)).append(" ");
  return text + "]";
}

RowPointers PointersTo(const Rows& rows) {
  RowPointers pointers;
  pointers.reserve(rows.size());
  for (const Row& row : rows) pointers.push_back(&row);
  return pointers;
}

RowPointers Sorted(RowPointers rows) {
  std::sort(rows.begin(), rows.end(), [](const Row* left, const Row* right) { return *left < *right; });
  return rows;
}

std::string FirstDifference(const RowPointers& actual, const RowPointers& expected) {
  size_t position = 0;
  while (position < std::min(actual.size(), expected.size()) && *actual[position] == *expected[position]) ++position;
  if (position == actual.size() && position == expected.size()) return "";
  return std::to_string(actual.size()) + " rows for " + std::to_string(expected.size()) + ", and at " +
         std::to_string(position) + " " + Describe(actual, position) + " for " + Describe(expected, position);
}

template <typename T>
int32_t Compare(const T& left, const T& right) {
  if (left < right) return -1;
  return right < left ? 1 : 0;
}

}  // namespace

Value ValueAt(const Vector& vector, int32_t row) {
  if (vector.IsNull(row)) return {};
  return VisitStorage(vector.storage(), [&]<typename T>() {
    const T& value = vector.reader<T>()[row];
    if constexpr (kIsString<T>) {
      return Value::Bytes(std::string(value.view()));
    } else if constexpr (std::is_floating_point_v<T>) {
      return Value::Real(value);
    } else {
      return Value::Integer(value);
    }
  });
}

void AppendRows(const Batch& batch, Rows& rows) {
  for (const VectorPtr& column : batch.columns) Check(column->size() == batch.rows, "a column has the wrong size");
  for (int32_t position = 0; position < batch.rows; ++position) {
    Row& row = rows.emplace_back();
    row.reserve(batch.columns.size());
    for (const VectorPtr& column : batch.columns) row.push_back(ValueAt(*column, position));
  }
}

Rows RowsOf(const Batch& batch) {
  Rows rows;
  AppendRows(batch, rows);
  return rows;
}

int32_t CompareInSparkOrder(Type type, const Value& left, const Value& right) {
  if (type.storage() == Storage::kString) return Compare(left.bytes, right.bytes);
  if (!type.is_floating()) return Compare(left.number, right.number);
  const bool left_is_nan = std::isnan(left.real());
  const bool right_is_nan = std::isnan(right.real());
  return left_is_nan || right_is_nan ? Compare(left_is_nan, right_is_nan) : Compare(left.real(), right.real());
}

std::string Difference(const Rows& actual, const Rows& expected) {
  return FirstDifference(PointersTo(actual), PointersTo(expected));
}

std::string DifferenceInAnyOrder(const Rows& actual, const Rows& expected) {
  return FirstDifference(Sorted(PointersTo(actual)), Sorted(PointersTo(expected)));
}

}  // namespace stoker
