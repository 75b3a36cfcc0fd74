#include "expr/row_function.h"

namespace stoker {

MutableVectorPtr AllocateResult(const Invocation& call, Storage storage) {
  MutableVectorPtr result = Vector::Flat(call.pool, call.result, call.rows, storage);
  const int32_t rows = call.rows;
  for (const VectorPtr& argument : call.arguments) {
    if (argument->nulls() == nullptr) continue;
    uint8_t* __restrict nulls = result->MutableNulls(call.pool);
    const Reader<uint8_t> source = argument->reader<uint8_t>();
    for (int32_t i = 0; i < rows; ++i) nulls[i] |= source.nulls[source.IndexOf(i)];
  }
  return result;
}

}  // namespace stoker
