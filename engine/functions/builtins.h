#pragma once

#include "expr/registry.h"

namespace stoker {

// Every native function.
const FunctionRegistry& BuiltinFunctions();

}  // namespace stoker
