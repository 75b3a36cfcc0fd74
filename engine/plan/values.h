#pragma once

#include "core/batch.h"
#include "core/vector.h"
#include "plan/messages.h"

namespace stoker {

Type ReadType(const substrait_Type* type);
Schema ReadSchema(const substrait_Type_Struct* schema);

// A vector of one row.
VectorPtr ReadConstant(MemoryPool& pool, const substrait_Expression* expression);
// From a run of Spark rows.
Batch ReadRows(MemoryPool& pool, const Schema& schema, std::string_view bytes);

int32_t ReadField(const substrait_Expression_FieldReference* field);

}  // namespace stoker
