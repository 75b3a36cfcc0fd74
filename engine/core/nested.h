#pragma once

#include "core/batch.h"
#include "core/nested_view.h"

// Between vectors of nested values and vectors of their members, so that a kernel can work on the members as columns,
// whatever their type. Unpacking copies no string. A vector of elements may be longer than kMaxBatchRows.

namespace stoker {

// The elements of row i are those from offsets[i] up to offsets[i + 1]. A null row has none.
struct Elements {
  Array<int32_t> offsets;
  VectorPtr values;
};

struct Entries {
  Array<int32_t> offsets;
  VectorPtr keys;
  VectorPtr values;
};

Elements UnpackArray(MemoryPool& pool, const VectorPtr& arrays);
Entries UnpackMap(MemoryPool& pool, const VectorPtr& maps);
// Null where the struct is.
VectorPtr UnpackField(MemoryPool& pool, const VectorPtr& structs, int32_t field);

// Of each map, as an array.
VectorPtr MapKeys(MemoryPool& pool, const VectorPtr& maps);
VectorPtr MapValues(MemoryPool& pool, const VectorPtr& maps);

// The members may have any encoding. `offsets` has one more entry than there are rows. The result is flat and has no
// nulls until the caller sets some. Equal values get equal bytes.
MutableVectorPtr PackArray(MemoryPool& pool, Type type, std::span<const int32_t> offsets, const VectorPtr& values);
// The caller has seen to it that no key is null or comes twice.
MutableVectorPtr PackMap(MemoryPool& pool, Type type, std::span<const int32_t> offsets, const VectorPtr& keys,
                         const VectorPtr& values);
MutableVectorPtr PackStruct(MemoryPool& pool, Type type, const Batch& fields);

// Makes null each row of `target` that is null in `source`.
void CopyNulls(MemoryPool& pool, const Vector& source, Vector& target);

}  // namespace stoker
