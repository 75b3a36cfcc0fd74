#pragma once

#include "expr/function.h"

namespace stoker {

// Spark's = on two arguments of one type.
VectorPtr AreEqual(const Invocation& call);

}  // namespace stoker
