// The functions that take arrays as sets. They keep the order in which elements first come.

#include "expr/element_equality.h"
#include "expr/elements.h"
#include "functions/builtins.h"

namespace stoker {
namespace {

// The elements of one or two arrays, and which of them are equal.
class Sets {
 public:
  explicit Sets(Invocation& call)
      : left_(call.arguments[0]->reader<StringView>()),
        elements_(JoinArrays(call.pool, call.arguments)),
        first_(FindFirstEqual(call.pool, elements_)),
        is_in_right_(call.pool, first_.size(), 0) {
    const Array<uint8_t> has_odd_float = FindOddFloats(call.pool, elements_);
    for (int32_t row = 0; row < call.rows; ++row) {
      if (has_odd_float[row] != 0 && !AnyIsNull(call.arguments, row)) call.odd_rows.PushBack(row);
      for (int32_t i = middle(row); i < end(row); ++i) is_in_right_[first_[i]] = 1;
    }
  }

  // The left array's elements are those before the middle.
  int32_t begin(int32_t row) const { return elements_.offsets[row]; }
  int32_t middle(int32_t row) const { return begin(row) + SizeOfArray(left_, row); }
  int32_t end(int32_t row) const { return elements_.offsets[row + 1]; }

  const VectorPtr& values() const { return elements_.values; }
  bool IsFirst(int32_t element) const { return first_[element] == element; }
  bool IsInRight(int32_t element) const { return is_in_right_[first_[element]] != 0; }

 private:
  Reader<StringView> left_;
  Elements elements_;
  Array<int32_t> first_;
  Array<uint8_t> is_in_right_;
};

VectorPtr Union(Invocation& call) {
  const Sets sets(call);
  Picks picks(call.pool);
  for (int32_t row = 0; row < call.rows; ++row) {
    for (int32_t i = sets.begin(row); i < sets.end(row); ++i) {
      if (sets.IsFirst(i)) picks.Add(i);
    }
    picks.EndRow();
  }
  return WithNullsOf(call.pool, call.arguments, picks.ToArrays(call.result, sets.values()));
}

VectorPtr KeepOfLeft(Invocation& call, bool in_right) {
  const Sets sets(call);
  Picks picks(call.pool);
  for (int32_t row = 0; row < call.rows; ++row) {
    for (int32_t i = sets.begin(row), middle = sets.middle(row); i < middle; ++i) {
      if (sets.IsFirst(i) && sets.IsInRight(i) == in_right) picks.Add(i);
    }
    picks.EndRow();
  }
  return WithNullsOf(call.pool, call.arguments, picks.ToArrays(call.result, sets.values()));
}

// With nothing in common, a null element makes the answer unknown unless one array is empty.
VectorPtr Overlap(Invocation& call) {
  const Sets sets(call);
  const MutableVectorPtr result = AllocateResult(call, Storage::kInt8);
  for (int32_t row = 0; row < call.rows; ++row) {
    const int32_t middle = sets.middle(row);
    bool overlaps = false;
    bool has_null = false;
    for (int32_t i = sets.begin(row); i < sets.end(row); ++i) {
      const bool is_null = sets.values()->IsNull(i);
      has_null |= is_null;
      overlaps |= i < middle && !is_null && sets.IsInRight(i);
    }
    result->mutable_values<int8_t>()[row] = int8_t{overlaps};
    if (!overlaps && has_null && sets.begin(row) < middle && middle < sets.end(row)) {
      result->MutableNulls(call.pool)[row] = 1;
    }
  }
  return result;
}

FunctionRegistry::Resolver OnSets(const Kernel& kernel) {
  return [=](const Signature& signature) -> std::optional<Function> {
    const Type type = signature.arguments[0];
    if (type.kind != TypeKind::kArray || !IsOrdered(type) || signature.arguments.back() != type) return std::nullopt;
    return Function{kernel};
  };
}

}  // namespace

void AddArraySets(FunctionRegistry& registry) {
  registry.Add("ArrayDistinct", OnSets(Union));
  registry.Add("ArrayExcept", OnSets([](Invocation& call) { return KeepOfLeft(call, false); }));
  registry.Add("ArrayIntersect", OnSets([](Invocation& call) { return KeepOfLeft(call, true); }));
  registry.Add("ArraysOverlap", OnSets(Overlap));
  registry.Add("ArrayUnion", OnSets(Union));
}

}  // namespace stoker
