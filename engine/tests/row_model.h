#pragma once

#include <string>
#include <vector>

#include "core/batch.h"

// Rows as plain values, for tests to work out what the engine should give.

namespace stoker {

// A value of any type, whatever its encoding and storage were. The operators compare bit for bit, and give an order
// that is only good for lookups: CompareInSparkOrder has the one of SQL.
struct Value {
  bool is_null = true;

  // An integer, an unscaled decimal, or the bits of a double.
  Int128 number = 0;
  std::string bytes;

  static Value Integer(Int128 number) { return {false, number, {}}; }
  static Value Real(double real) { return Integer(std::bit_cast<int64_t>(real)); }
  static Value Bytes(std::string bytes) { return {false, 0, std::move(bytes)}; }

  double real() const { return std::bit_cast<double>(static_cast<int64_t>(number)); }
  std::strong_ordering operator<=>(const Value&) const = default;
};

using Row = std::vector<Value>;
using Rows = std::vector<Row>;

struct Table {
  Schema schema;
  Rows rows;
};

// Two rows or two schemas, side by side.
template <typename T>
std::vector<T> Joined(std::vector<T> left, const std::vector<T>& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

Value ValueAt(const Vector& vector, int32_t row);
Rows RowsOf(const Batch& batch);
void AppendRows(const Batch& batch, Rows& rows);

// Negative if the left comes first. Neither is null.
int32_t CompareInSparkOrder(Type type, const Value& left, const Value& right);

// Empty if there is none, and otherwise a description of the first.
std::string Difference(const Rows& actual, const Rows& expected);
std::string DifferenceInAnyOrder(const Rows& actual, const Rows& expected);

}  // namespace stoker
