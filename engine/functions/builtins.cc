#include "functions/builtins.h"

namespace stoker {

const FunctionRegistry& BuiltinFunctions() {
  static const FunctionRegistry builtins = [] {
    FunctionRegistry registry;
    AddArithmetic(registry);
    AddArrays(registry);
    AddArraySets(registry);
    AddCasts(registry);
    AddCollectionLookups(registry);
    AddCollectionSorts(registry);
    AddComparisons(registry);
    AddDates(registry);
    AddDecimals(registry);
    AddHashes(registry);
    AddMaps(registry);
    AddNestedText(registry);
    AddPredicates(registry);
    AddSequences(registry);
    AddStrings(registry);
    AddStructs(registry);
    AddSumAggregates(registry);
    AddTextCasts(registry);
    AddValueAggregates(registry);
    return registry;
  }();
  return builtins;
}

}  // namespace stoker
