#pragma once

#include "expr/registry.h"

namespace stoker {

// Every native function.
const FunctionRegistry& BuiltinFunctions();

// One for each file of this folder.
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
void AddFromJson(FunctionRegistry& registry);
void AddHashes(FunctionRegistry& registry);
void AddIntervalCasts(FunctionRegistry& registry);
void AddIntervals(FunctionRegistry& registry);
void AddJsonLookups(FunctionRegistry& registry);
void AddMaps(FunctionRegistry& registry);
void AddMath(FunctionRegistry& registry);
void AddMightContain(FunctionRegistry& registry);
void AddNestedText(FunctionRegistry& registry);
void AddPredicates(FunctionRegistry& registry);
void AddRadix(FunctionRegistry& registry);
void AddRandom(FunctionRegistry& registry);
void AddRounding(FunctionRegistry& registry);
void AddSequences(FunctionRegistry& registry);
void AddStrings(FunctionRegistry& registry);
void AddStructs(FunctionRegistry& registry);
void AddSumAggregates(FunctionRegistry& registry);
void AddTextCasts(FunctionRegistry& registry);
void AddTimes(FunctionRegistry& registry);
void AddTimestamps(FunctionRegistry& registry);
void AddToJson(FunctionRegistry& registry);
void AddValueAggregates(FunctionRegistry& registry);

}  // namespace stoker
