#pragma once

#include "core/copy.h"
#include "core/simd.h"
#include "expr/row_function.h"

namespace stoker {

// The vectorized loops of arithmetic and comparison, over two arguments of one storage.
// `operation(left, right, result)` also sees the values in null slots, and returns true if it has trouble with a row.
// Then the whole result is null, and the caller goes row by row.
template <typename Out, typename In, typename Operation>
VectorPtr TryBinaryLoop(const Invocation& call, Operation operation) {
  const bool right_is_constant = call.arguments[1]->is_constant();
  const bool left_is_constant = call.arguments[0]->is_constant() && !right_is_constant;
  const VectorPtr left_vector = left_is_constant ? call.arguments[0] : Flatten(call.pool, call.arguments[0]);
  const VectorPtr right_vector = right_is_constant ? call.arguments[1] : Flatten(call.pool, call.arguments[1]);
  const MutableVectorPtr result = AllocateResult(call, StorageOf<Out>());
  const In* left = left_vector->values<In>();
  const In* right = right_vector->values<In>();
  const bool trouble = Vectorized([=, rows = call.rows, out = result->mutable_values<Out>()] {
    std::conditional_t<sizeof(In) < 8, uint32_t, uint64_t> any = 0;
    if (right_is_constant) {
      const In constant = *right;
      for (int32_t i = 0; i < rows; ++i) any |= operation(left[i], constant, out[i]);
    } else if (left_is_constant) {
      const In constant = *left;
      for (int32_t i = 0; i < rows; ++i) any |= operation(constant, right[i], out[i]);
    } else {
      for (int32_t i = 0; i < rows; ++i) any |= operation(left[i], right[i], out[i]);
    }
    return any != 0;
  });
  return trouble ? nullptr : result;
}

}  // namespace stoker
