#pragma once

#include "expr/function.h"
#include "expr/lambda.h"

namespace stoker {

// A function that takes lambdas, under the class name of Spark's expression. The signature has only the operands.
// "TransformKeys" does not check the keys that it makes. "WithValue" applies a lambda to a value that is not null.
ExpressionPtr MakeHigherOrder(std::string_view name, const Signature& signature, Expressions operands,
                              std::vector<Lambda> lambdas);

}  // namespace stoker
