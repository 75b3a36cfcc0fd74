#include "expr/row_function.h"

#include "core/nested.h"

namespace stoker {

MutableVectorPtr AllocateResult(const Invocation& call, Storage storage) {
  MutableVectorPtr result = Vector::Flat(call.pool, call.result, call.rows, storage);
  for (const VectorPtr& argument : call.arguments) CopyNulls(call.pool, *argument, *result);
  return result;
}

}  // namespace stoker
