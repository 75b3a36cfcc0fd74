#pragma once

#include "expr/expression.h"

namespace stoker {

// Makes a function of one column run once for each entry of that column's dictionary, in place of once a row.
// Returns the expression itself where that cannot pay or is not allowed.
ExpressionPtr MemoizeOnDictionary(ExpressionPtr expression);

}  // namespace stoker
