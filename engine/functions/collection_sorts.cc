#include <cmath>
#include <sstream>

#include "core/ordering.h"
#include "expr/element_equality.h"
#include "expr/elements.h"
#include "functions/builtins.h"

namespace stoker {
namespace {

using enum TypeKind;

struct Direction {
  bool is_descending = false;
  bool nulls_first = true;
};

// Sorts the elements of one row after another. Equal ones keep their order, as in Java's sort of objects.
template <typename T>
class RowSorter {
 public:
  RowSorter(MemoryPool& pool, const Vector& keys) : type_(keys.type()), keys_(keys.reader<T>()), items_(pool) {}

  void Sort(int32_t begin, int32_t end, Direction direction, Picks& picks) {
    // A descending sort is an ascending one read backwards, for which ties must be reversed first.
    const int32_t sign = direction.is_descending ? -1 : 1;
    items_.Resize(end - begin);
    Item* last = items_.begin();
    for (int32_t i = begin; i < end; ++i) {
      if (!keys_.IsNull(i)) *last++ = {keys_[i], sign * i};
    }
    std::sort(items_.begin(), last, [this](const Item& left, const Item& right) { return IsBefore(left, right); });
    if (direction.is_descending) std::reverse(items_.begin(), last);

    const bool has_nulls = last != items_.end();
    if (has_nulls && direction.nulls_first) PickNulls(begin, end, picks);
    for (const Item* item = items_.begin(); item != last; ++item) picks.Add(sign * item->tie_break);
    if (has_nulls && !direction.nulls_first) PickNulls(begin, end, picks);
  }

 private:
  struct Item {
    T key;
    int32_t tie_break;
  };

  bool IsBefore(const Item& left, const Item& right) const {
    if constexpr (std::is_integral_v<T>) {
      return left.key != right.key ? left.key < right.key : left.tie_break < right.tie_break;
    } else {
      const int32_t order = CompareAs(type_, left.key, right.key);
      return order != 0 ? order < 0 : left.tie_break < right.tie_break;
    }
  }

  void PickNulls(int32_t begin, int32_t end, Picks& picks) const {
    for (int32_t i = begin; i < end; ++i) {
      if (keys_.IsNull(i)) picks.Add(i);
    }
  }

  Type type_;
  Reader<T> keys_;
  Array<Item> items_;
};

Picks SortRows(MemoryPool& pool, const Array<int32_t>& offsets, const Vector& keys,
               const std::function<Direction(int32_t row)>& direction) {
  Picks picks(pool);
  VisitStorage(keys.storage(), [&]<typename T>() {
    RowSorter<T> sorter(pool, keys);
    for (int32_t row = 0; row + 1 < offsets.size(); ++row) {
      sorter.Sort(offsets[row], offsets[row + 1], direction(row), picks);
      picks.EndRow();
    }
  });
  return picks;
}

// Whether Spark tells the two zeros apart here depends on the nullability and on code generation.
template <typename T>
void AskForNegativeZeros(Invocation& call, const Elements& elements) {
  const T* values = elements.values->values<T>();
  const auto is_negative_zero = [](T value) { return value == 0 && std::signbit(value); };
  for (int32_t row = 0; row < call.rows; ++row) {
    if (std::any_of(values + elements.offsets[row], values + elements.offsets[row + 1], is_negative_zero)) {
      call.odd_rows.PushBack(row);
    }
  }
}

VectorPtr SortArray(Invocation& call) {
  const Elements elements = UnpackArray(call.pool, call.arguments[0]);
  const Reader<int8_t> is_ascending = call.arguments[1]->reader<int8_t>();
  const Picks picks = SortRows(call.pool, elements.offsets, *elements.values,
                               [&](int32_t row) { return Direction{is_ascending[row] == 0, is_ascending[row] != 0}; });
  if (elements.values->type().kind == kFloat) AskForNegativeZeros<float>(call, elements);
  if (elements.values->type().kind == kDouble) AskForNegativeZeros<double>(call, elements);
  return WithNullsOf(call.pool, call.arguments, picks.ToArrays(call.result, elements.values));
}

// `array_sort`, with a comparator that the planner has found to be an order of one key.
struct SortByKey {
  // The fields that lead from an element to its key.
  std::vector<int32_t> path;
  Direction direction;
  bool orders_nulls;

  VectorPtr operator()(Invocation& call) const {
    const Elements elements = UnpackArray(call.pool, call.arguments[0]);
    VectorPtr keys = elements.values;
    for (const int32_t field : path) keys = UnpackField(call.pool, keys, field);
    if (const uint8_t* nulls = keys->nulls(); nulls != nullptr && !orders_nulls) {
      for (int32_t row = 0; row < call.rows; ++row) {
        const int32_t size = elements.offsets[row + 1] - elements.offsets[row];
        if (size > 1 && std::memchr(nulls + elements.offsets[row], 1, size) != nullptr) call.odd_rows.PushBack(row);
      }
    }
    const Picks picks = SortRows(call.pool, elements.offsets, *keys, [this](int32_t /*row*/) { return direction; });
    return WithNullsOf(call.pool, call.arguments, picks.ToArrays(call.result, elements.values));
  }
};

std::optional<Function> ResolveSortByKey(const Signature& signature) {
  if (!signature.Takes({kArray})) return std::nullopt;
  const std::string_view nulls = signature.Option("nulls");
  SortByKey sort{{}, {signature.Option("descending") == "true", nulls == "first"}, nulls != "unordered"};
  Type key = signature.result.child(0);
  std::istringstream path{std::string(signature.Option("path"))};
  for (int32_t field = 0; path >> field;) {
    sort.path.push_back(field);
    key = key.child(field);
  }
  if (!IsOrdered(key)) return std::nullopt;
  return Function{sort, !sort.orders_nulls};
}

VectorPtr SortMap(Invocation& call) {
  const auto [offsets, keys, values] = UnpackMap(call.pool, call.arguments[0]);
  const Picks picks = SortRows(call.pool, offsets, *keys, [](int32_t /*row*/) { return Direction{}; });
  return WithNullsOf(call.pool, call.arguments,
                     PackMap(call.pool, call.result, offsets.span(), picks.From(keys), picks.From(values)));
}

}  // namespace

void AddCollectionSorts(FunctionRegistry& registry) {
  registry.Add("ArraySort", ResolveSortByKey);
  registry.Add("MapSort", [](const Signature& signature) -> std::optional<Function> {
    if (!signature.Takes({kMap}) || !IsOrdered(signature.result.child(0))) return std::nullopt;
    return Function{SortMap};
  });
  registry.Add("SortArray", [](const Signature& signature) -> std::optional<Function> {
    if (!signature.Takes({kArray, kBoolean}) || !IsOrdered(signature.result)) return std::nullopt;
    return Function{SortArray};
  });
}

}  // namespace stoker
