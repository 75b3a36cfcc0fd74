#pragma once

#include "core/nested.h"

namespace stoker {

// Whether core/ordering.h compares such values as Spark does.
bool IsOrdered(Type type);

// For each element, the first of its row that equals it. Nulls equal each other.
Array<int32_t> FindFirstEqual(MemoryPool& pool, const Elements& elements);

// A byte a row, which is 1 if there is a NaN or a negative zero anywhere in its elements. What the sets and maps of
// Spark do with these changes from one patch release to the next.
Array<uint8_t> FindOddFloats(MemoryPool& pool, const Elements& elements);

}  // namespace stoker
