#include "functions/comparisons.h"

#include "core/ordering.h"
#include "expr/binary_loop.h"
#include "functions/builtins.h"

namespace stoker {
namespace {

enum class Relation : uint8_t { kEqual, kLess };

// All the comparisons are one of two relations, perhaps with the operands swapped or the result negated.
template <Relation Kind>
VectorPtr Compare(const Invocation& original, bool swapped, bool negated) {
  std::array<VectorPtr, 2> operands = {original.arguments[swapped ? 1 : 0], original.arguments[swapped ? 0 : 1]};
  if (operands[0]->storage() != operands[1]->storage()) {
    for (VectorPtr& operand : operands) operand = Widen(original.pool, operand);
  }
  Invocation call{original.pool, operands, original.rows, original.result, Array<int32_t>(original.pool)};
  if (const Type type = operands[0]->type(); type.is_nested()) {
    return MapRows<int8_t, StringView, StringView>(
        call, [=](const StringView& left, const StringView& right) -> int8_t {
          const int32_t order = CompareNested(type, left, right);
          return (Kind == Relation::kEqual ? order == 0 : order < 0) != negated;
        });
  }
  return VisitStorage(operands[0]->storage(), [&]<typename T>() {
    const auto holds = [negated](const T& left, const T& right) -> int8_t {
      return (Kind == Relation::kEqual ? SparkEqual(left, right) : SparkLess(left, right)) != negated;
    };
    if constexpr (sizeof(T) > 8) {
      return MapRows<int8_t, T, T>(call, holds);
    } else {
      return TryBinaryLoop<int8_t, T>(call, [holds](T left, T right, int8_t& result) {
        result = holds(left, right);
        return false;
      });
    }
  });
}

bool Comparable(const Signature& signature) {
  const Type left = signature.arguments[0];
  const Type right = signature.arguments[1];
  if (left.is_nested()) return left == right;
  return left.kind == right.kind && (!left.is_decimal() || left.scale == right.scale);
}

template <Relation Kind>
FunctionRegistry::Resolver Comparison(bool swapped, bool negated) {
  return [=](const Signature& signature) -> std::optional<Function> {
    if (!Comparable(signature)) return std::nullopt;
    return Function{.kernel = [=](Invocation& call) { return Compare<Kind>(call, swapped, negated); },
                    .is_cheap = signature.arguments[0].storage() != Storage::kString};
  };
}

VectorPtr EqualNullSafe(Invocation& call) {
  VectorPtr equal = AreEqual(call);
  if (equal->nulls() == nullptr) return equal;
  const MutableVectorPtr result = Vector::Flat(call.pool, call.result, call.rows);
  for (int32_t row = 0; row < call.rows; ++row) {
    const bool both_null = call.arguments[0]->IsNull(row) && call.arguments[1]->IsNull(row);
    result->mutable_values<int8_t>()[row] = equal->IsNull(row) ? int8_t{both_null} : equal->values<int8_t>()[row];
  }
  return result;
}

}  // namespace

VectorPtr AreEqual(const Invocation& call) { return Compare<Relation::kEqual>(call, false, false); }

void AddComparisons(FunctionRegistry& registry) {
  registry.Add("EqualTo", Comparison<Relation::kEqual>(false, false));
  registry.Add("LessThan", Comparison<Relation::kLess>(false, false));
  registry.Add("GreaterThan", Comparison<Relation::kLess>(true, false));
  registry.Add("LessThanOrEqual", Comparison<Relation::kLess>(true, true));
  registry.Add("GreaterThanOrEqual", Comparison<Relation::kLess>(false, true));
  registry.Add("EqualNullSafe", [](const Signature& signature) -> std::optional<Function> {
    if (!Comparable(signature)) return std::nullopt;
    return Function{.kernel = EqualNullSafe, .order = ArgumentOrder::kAll};
  });
}

}  // namespace stoker
