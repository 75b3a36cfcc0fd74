#pragma once

#include "expr/expression.h"

namespace stoker {

// One use of an expression that may stand in several places of an operator. Once it does, it is evaluated at most
// once for each row, and only for the rows that some use asks for.
ExpressionPtr MakeUse(std::shared_ptr<Expression> shared);

}  // namespace stoker
