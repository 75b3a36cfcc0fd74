#include "functions/builtins.h"

namespace stoker {

const FunctionRegistry& BuiltinFunctions() {
  static const FunctionRegistry builtins = [] {
    FunctionRegistry registry;
    AddArithmetic(registry);
    AddArraySets(registry);
    AddArrays(registry);
    AddCasts(registry);
    AddCollectionLookups(registry);
    AddCollectionSorts(registry);
    AddComparisons(registry);
    AddCsv(registry);
    AddDates(registry);
    AddDatetimeArithmetic(registry);
    AddDatetimeCasts(registry);
    AddDatetimePatterns(registry);
    AddDatetimeUnits(registry);
    AddDecimals(registry);
    AddFromJson(registry);
    AddHashes(registry);
    AddIntervalCasts(registry);
    AddIntervals(registry);
    AddJsonLookups(registry);
    AddMaps(registry);
    AddNestedText(registry);
    AddPredicates(registry);
    AddSequences(registry);
    AddStrings(registry);
    AddStructs(registry);
    AddSumAggregates(registry);
    AddTextCasts(registry);
    AddTimes(registry);
    AddTimestamps(registry);
    AddToJson(registry);
    AddValueAggregates(registry);
    return registry;
  }();
  return builtins;
}

}  // namespace stoker
