#include "functions/builtins.h"

namespace stoker {

const FunctionRegistry& BuiltinFunctions() {
  static const FunctionRegistry builtins = [] {
    FunctionRegistry registry;
    AddArithmetic(registry);
    AddArraySets(registry);
    AddArrays(registry);
    AddBits(registry);
    AddCasts(registry);
    AddChoices(registry);
    AddCollectionLookups(registry);
    AddCollectionSorts(registry);
    AddComparisons(registry);
    AddCsv(registry);
    AddDates(registry);
    AddDatetimeArithmetic(registry);
    AddDatetimeCasts(registry);
    AddDatetimePatterns(registry);
    AddDatetimeUnits(registry);
    AddDecimalRemainders(registry);
    AddDecimals(registry);
    AddDigests(registry);
    AddFromJson(registry);
    AddHashes(registry);
    AddIntervalCasts(registry);
    AddIntervals(registry);
    AddJsonLookups(registry);
    AddMaps(registry);
    AddMath(registry);
    AddMightContain(registry);
    AddNestedText(registry);
    AddPredicates(registry);
    AddRadix(registry);
    AddRandom(registry);
    AddRounding(registry);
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
