#include "functions/builtins.h"

namespace stoker {

const FunctionRegistry& BuiltinFunctions() {
  static const FunctionRegistry builtins = [] {
    FunctionRegistry registry;
    for (const auto add : {AddArithmetic, AddCasts, AddComparisons, AddDates, AddDecimals, AddHashes, AddPredicates,
                           AddStrings, AddSumAggregates, AddValueAggregates}) {
      add(registry);
    }
    return registry;
  }();
  return builtins;
}

}  // namespace stoker
