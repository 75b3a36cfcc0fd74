#include "functions/builtins.h"

namespace stoker {

const FunctionRegistry& BuiltinFunctions() {
  static const FunctionRegistry builtins = [] {
    FunctionRegistry registry;
    AddArithmetic(registry);
    AddCasts(registry);
    AddComparisons(registry);
    AddDates(registry);
    AddDecimals(registry);
    AddHashes(registry);
    AddPredicates(registry);
    AddStrings(registry);
    AddSumAggregates(registry);
    AddTextCasts(registry);
    AddValueAggregates(registry);
    return registry;
  }();
  return builtins;
}

}  // namespace stoker
