// Functions that give one of their arguments, and raise_error, which stands in a branch and gives nothing.

#include "core/copy.h"
#include "core/ordering.h"
#include "functions/builtins.h"

namespace stoker {
namespace {

bool AllHaveResultType(const Signature& signature) {
  return std::ranges::all_of(signature.arguments, [&](Type type) { return type == signature.result; });
}

// Nulls lose, and of equal values the first stays.
template <typename T>
void KeepExtremes(MemoryPool& pool, Vector& best, const Vector& candidates, bool wants_greatest) {
  const Reader<T> others = candidates.reader<T>();
  T* values = best.mutable_values<T>();
  const auto better_of = [=, type = best.type()](T kept, T other) {
    if constexpr (kIsString<T>) {
      const int32_t order = CompareAs(type, kept, other);
      return (wants_greatest ? order < 0 : order > 0) ? other : kept;
    } else {
      return (wants_greatest ? SparkLess(kept, other) : SparkLess(other, kept)) ? other : kept;
    }
  };
  uint8_t* nulls = best.nulls() == nullptr ? nullptr : best.MutableNulls(pool);
  for (int32_t row = 0, rows = best.size(); row < rows; ++row) {
    if (others.IsNull(row)) continue;
    const bool is_first = nulls != nullptr && std::exchange(nulls[row], 0) != 0;
    values[row] = is_first ? others[row] : better_of(values[row], others[row]);
  }
}

FunctionRegistry::Resolver Extreme(bool wants_greatest) {
  const auto kernel = [=](Invocation& call) -> VectorPtr {
    const bool is_wide = std::ranges::any_of(call.arguments, &Vector::is_wide);
    const auto aligned = [&](const VectorPtr& values) { return is_wide ? Widen(call.pool, values) : values; };
    const MutableVectorPtr best = CopyFlat(call.pool, aligned(call.arguments[0]));
    for (const VectorPtr& argument : call.arguments.subspan(1)) {
      best->RetainStringsOf(argument);
      VisitStorage(best->storage(),
                   [&]<typename T>() { KeepExtremes<T>(call.pool, *best, *aligned(argument), wants_greatest); });
    }
    return best;
  };
  return [=](const Signature& signature) -> std::optional<Function> {
    if (!AllHaveResultType(signature)) return std::nullopt;
    return Function{.kernel = kernel, .order = ArgumentOrder::kAll};
  };
}

template <typename T>
VectorPtr ReplaceNaNs(Invocation& call) {
  const MutableVectorPtr result = CopyFlat(call.pool, call.arguments[0]);
  const Reader<T> replacements = call.arguments[1]->reader<T>();
  T* values = result->mutable_values<T>();
  for (int32_t row = 0; row < call.rows; ++row) {
    if (values[row] == values[row]) continue;
    values[row] = replacements[row];
    if (replacements.IsNull(row)) result->MutableNulls(call.pool)[row] = 1;
  }
  return result;
}

VectorPtr AllNull(Invocation& call) { return Vector::Constant(Vector::Null(call.pool, call.result), call.rows); }

VectorPtr LeaveAllToSpark(Invocation& call) {
  for (int32_t row = 0; row < call.rows; ++row) call.odd_rows.PushBack(row);
  return AllNull(call);
}

VectorPtr LeaveNullsToSpark(Invocation& call) {
  const VectorPtr& values = call.arguments[0];
  for (int32_t row = 0; values->nulls() != nullptr && row < call.rows; ++row) {
    if (values->IsNull(row)) call.odd_rows.PushBack(row);
  }
  return values;
}

}  // namespace

void AddChoices(FunctionRegistry& registry) {
  registry.Add("Greatest", Extreme(true));
  registry.Add("Least", Extreme(false));
  registry.Add("NaNvl", {TypeKind::kFloat, TypeKind::kFloat}, ReplaceNaNs<float>);
  registry.Add("NaNvl", {TypeKind::kDouble, TypeKind::kDouble}, ReplaceNaNs<double>);
  registry.Add("RaiseError", [](const Signature&) {
    return Function{.kernel = LeaveAllToSpark, .can_fail = true, .order = ArgumentOrder::kAll};
  });
  registry.Add("AssertNotNull",
               [](const Signature&) { return Function{.kernel = LeaveNullsToSpark, .can_fail = true}; });
  // It has the null type, and is cast to that of the other branches.
  registry.Add("Cast", {TypeKind::kNull}, AllNull);
}

}  // namespace stoker
