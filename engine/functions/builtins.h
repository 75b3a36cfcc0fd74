#pragma once

#include "expr/registry.h"

namespace stoker {

// Every native function.
const FunctionRegistry& BuiltinFunctions();

// One for each file of this folder.
void AddArithmetic(FunctionRegistry& registry);
void AddCasts(FunctionRegistry& registry);
void AddComparisons(FunctionRegistry& registry);
void AddDates(FunctionRegistry& registry);
void AddDecimals(FunctionRegistry& registry);
void AddHashes(FunctionRegistry& registry);
void AddPredicates(FunctionRegistry& registry);
void AddStrings(FunctionRegistry& registry);
void AddSumAggregates(FunctionRegistry& registry);
void AddTextCasts(FunctionRegistry& registry);
void AddValueAggregates(FunctionRegistry& registry);

}  // namespace stoker
