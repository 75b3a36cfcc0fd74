#pragma once

#include "expr/call.h"
#include "functions/builtins.h"

namespace stoker {

// A native function of two arguments, in ANSI mode.
inline ExpressionPtr CallBuiltin(std::string_view name, Type result, ExpressionPtr left, ExpressionPtr right,
                                 int32_t host_expression = 0) {
  const Signature signature{
      {left->type(), right->type()}, {left->literal(), right->literal()}, result, {{"mode", "ANSI"}}};
  Expressions arguments;
  arguments.push_back(std::move(left));
  arguments.push_back(std::move(right));
  return MakeCall(result, BuiltinFunctions().Resolve(name, signature).value(), std::move(arguments), host_expression);
}

}  // namespace stoker
