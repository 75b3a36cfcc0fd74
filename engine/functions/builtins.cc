#include "functions/builtins.h"

namespace stoker {

// Each family defines its own, in its file.
void AddArithmetic(FunctionRegistry& registry);
void AddArraySets(FunctionRegistry& registry);
void AddArrays(FunctionRegistry& registry);
void AddBits(FunctionRegistry& registry);
void AddCasts(FunctionRegistry& registry);
void AddChoices(FunctionRegistry& registry);
void AddCollectionLookups(FunctionRegistry& registry);
void AddCollectionSorts(FunctionRegistry& registry);
void AddComparisons(FunctionRegistry& registry);
void AddCsv(FunctionRegistry& registry);
void AddDates(FunctionRegistry& registry);
void AddDatetimeArithmetic(FunctionRegistry& registry);
void AddDatetimeCasts(FunctionRegistry& registry);
void AddDatetimePatterns(FunctionRegistry& registry);
void AddDatetimeUnits(FunctionRegistry& registry);
void AddDecimalRemainders(FunctionRegistry& registry);
void AddDecimals(FunctionRegistry& registry);
void AddDigests(FunctionRegistry& registry);
void AddEncodings(FunctionRegistry& registry);
void AddFormatString(FunctionRegistry& registry);
void AddFromJson(FunctionRegistry& registry);
void AddHashes(FunctionRegistry& registry);
void AddIntervalCasts(FunctionRegistry& registry);
void AddIntervals(FunctionRegistry& registry);
void AddJsonLookups(FunctionRegistry& registry);
void AddLetters(FunctionRegistry& registry);
void AddMaps(FunctionRegistry& registry);
void AddMath(FunctionRegistry& registry);
void AddMightContain(FunctionRegistry& registry);
void AddNestedText(FunctionRegistry& registry);
void AddNumberFormats(FunctionRegistry& registry);
void AddPredicates(FunctionRegistry& registry);
void AddRadix(FunctionRegistry& registry);
void AddRandom(FunctionRegistry& registry);
void AddRegexes(FunctionRegistry& registry);
void AddRounding(FunctionRegistry& registry);
void AddSequences(FunctionRegistry& registry);
void AddSplits(FunctionRegistry& registry);
void AddStringEdits(FunctionRegistry& registry);
void AddStringSearch(FunctionRegistry& registry);
void AddStrings(FunctionRegistry& registry);
void AddStructs(FunctionRegistry& registry);
void AddSumAggregates(FunctionRegistry& registry);
void AddTextCasts(FunctionRegistry& registry);
void AddTimes(FunctionRegistry& registry);
void AddTimestamps(FunctionRegistry& registry);
void AddToJson(FunctionRegistry& registry);
void AddUrls(FunctionRegistry& registry);
void AddValueAggregates(FunctionRegistry& registry);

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
    AddEncodings(registry);
    AddFormatString(registry);
    AddFromJson(registry);
    AddHashes(registry);
    AddIntervalCasts(registry);
    AddIntervals(registry);
    AddJsonLookups(registry);
    AddLetters(registry);
    AddMaps(registry);
    AddMath(registry);
    AddMightContain(registry);
    AddNestedText(registry);
    AddNumberFormats(registry);
    AddPredicates(registry);
    AddRadix(registry);
    AddRandom(registry);
    AddRegexes(registry);
    AddRounding(registry);
    AddSequences(registry);
    AddSplits(registry);
    AddStringEdits(registry);
    AddStringSearch(registry);
    AddStrings(registry);
    AddStructs(registry);
    AddSumAggregates(registry);
    AddTextCasts(registry);
    AddTimes(registry);
    AddTimestamps(registry);
    AddToJson(registry);
    AddUrls(registry);
    AddValueAggregates(registry);
    return registry;
  }();
  return builtins;
}

}  // namespace stoker
