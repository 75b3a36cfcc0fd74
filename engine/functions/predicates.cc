#include <cmath>

#include "core/copy.h"
#include "core/ordering.h"
#include "functions/builtins.h"

namespace stoker {
namespace {

constexpr size_t kLongestScannedList = 8;

Function NullTest(bool if_null) {
  const auto kernel = [=](Invocation& call) -> VectorPtr {
    const Reader<uint8_t> input = call.arguments[0]->reader<uint8_t>();
    if (input.nulls == nullptr)
      return Vector::Constant(SingleValue(call.pool, call.result, int8_t{!if_null}), call.rows);
    const MutableVectorPtr result = Vector::Flat(call.pool, call.result, call.rows);
    auto* values = result->mutable_values<uint8_t>();
    for (int32_t i = 0, rows = call.rows; i < rows; ++i) values[i] = input.nulls[input.IndexOf(i)] == uint8_t{if_null};
    return result;
  };
  return {kernel, false, true};
}

VectorPtr Not(Invocation& call) {
  const MutableVectorPtr result = CopyFlat(call.pool, call.arguments[0]);
  for (uint8_t& value : std::span(result->mutable_values<uint8_t>(), call.rows)) value ^= 1;
  return result;
}

// The literals of an IN list.
template <typename T>
class ValueSet {
 public:
  explicit ValueSet(std::span<const VectorPtr> literals) : owners_(literals.begin(), literals.end()) {
    for (const VectorPtr& literal : literals) {
      if (literal->IsNull(0)) {
        has_null_ = true;
      } else if constexpr (std::is_same_v<T, Int128>) {
        values_.push_back(literal->is_wide() ? literal->values<Int128>()[0] : literal->values<int64_t>()[0]);
      } else {
        values_.push_back(literal->values<T>()[0]);
      }
    }
    std::ranges::sort(values_, SparkLess<T>);
  }

  Outcome<int8_t> Test(const T& value) const {
    bool found = false;
    if (values_.size() <= kLongestScannedList) {
      for (const T& candidate : values_) found |= SparkEqual(candidate, value);
    } else {
      found = std::ranges::binary_search(values_, value, SparkLess<T>);
    }
    if (!found && has_null_) return std::nullopt;
    return int8_t{found};
  }

 private:
  std::vector<VectorPtr> owners_;
  std::vector<T> values_;
  bool has_null_ = false;
};

std::optional<Function> ResolveIn(const Signature& signature) {
  const auto literals = std::span(signature.literals).subspan(1);
  const Type type = signature.arguments[0];
  const auto is_usable = [=](const VectorPtr& literal) { return literal != nullptr && literal->type() == type; };
  if (type.is_nested() || literals.empty() || !std::ranges::all_of(literals, is_usable)) return std::nullopt;
  return Function{VisitStorage(type.widest_storage(), [&]<typename T>() -> Kernel {
    return [set = std::make_shared<const ValueSet<T>>(literals), type](Invocation& call) {
      const VectorPtr input = type.may_be_wide() ? Widen(call.pool, call.arguments[0]) : call.arguments[0];
      Invocation test{call.pool, {&input, 1}, call.rows, call.result, Array<int32_t>(call.pool)};
      return MapRows<int8_t, T>(test, [&](const T& value) { return set->Test(value); });
    };
  })};
}

}  // namespace

void AddPredicates(FunctionRegistry& registry) {
  registry.Add("IsNull", [](const Signature&) { return NullTest(true); });
  registry.Add("IsNotNull", [](const Signature&) { return NullTest(false); });
  registry.Add("Not", [](const Signature&) { return Function{Not, false, true}; });
  registry.Add("In", ResolveIn);
  // Spark's set of boxed floating-point numbers tells the two zeros apart.
  registry.Add("InSet", [](const Signature& signature) {
    return signature.arguments[0].is_floating() ? std::nullopt : ResolveIn(signature);
  });
}

}  // namespace stoker
