#pragma once

#include "expr/accumulator.h"
#include "plan/expression_reader.h"

namespace stoker {

// `arguments` are those of the call.
AggregateFunction ReadAggregateFunction(const PlanScope& plan, const substrait_AggregateFunction* call,
                                        const Expressions& arguments, ExpressionContext& context);

}  // namespace stoker
