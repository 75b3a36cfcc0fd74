#pragma once

#include "expr/expression.h"
#include "expr/function.h"

namespace stoker {

// A kernel, whose odd rows go to the host's expression of that number.
ExpressionPtr MakeCall(Type type, Function function, Expressions arguments, int32_t host_expression);

// An expression with no kernel: the host evaluates every row.
ExpressionPtr MakeHostCall(Type type, Expressions arguments, int32_t host_expression);

}  // namespace stoker
