#pragma once

#include "core/vector.h"
#include "plan/messages.h"

namespace stoker {

Type ReadType(const substrait_Type* type);
Schema ReadSchema(const substrait_Type_Struct* schema);

// A vector of one row.
VectorPtr ReadLiteral(MemoryPool& pool, const substrait_Expression_Literal* literal);

int32_t ReadField(const substrait_Expression_FieldReference* field);

}  // namespace stoker
