#pragma once

#include <span>

#include "core/vector.h"

namespace stoker {

// All of these but Compact share the bytes of long strings with their input.

VectorPtr Flatten(MemoryPool& pool, const VectorPtr& vector);

// A flat copy that the caller may change.
MutableVectorPtr CopyFlat(MemoryPool& pool, const VectorPtr& vector);

// The given rows of a vector, and a null for each negative one.
VectorPtr GatherOrNull(MemoryPool& pool, const VectorPtr& vector, const Selection& rows);

// A decimal vector in 128 bits, and back in 64 if every value fits.
VectorPtr Widen(MemoryPool& pool, const VectorPtr& vector);
VectorPtr NarrowIfPossible(MemoryPool& pool, const VectorPtr& vector);

// Values, and the rows of the result that they go to.
struct Placement {
  VectorPtr values;
  Selection rows;
};

// A flat vector of placed values. A later placement wins, and a row that none covers is null.
VectorPtr Assemble(MemoryPool& pool, Type type, int32_t size, std::span<const Placement> placements);

// The parts one after another or, given `positions`, with row i of that sequence at positions[i].
// Strings stay in a dictionary if the parts' dictionaries are small.
VectorPtr Concatenate(MemoryPool& pool, Type type, std::span<const VectorPtr> parts,
                      const int32_t* positions = nullptr);

// A copy that holds on to no other memory, for an operator to keep.
VectorPtr Compact(MemoryPool& pool, const VectorPtr& vector);

// The bytes of the strings that do not fit in their views, counted once a row.
int64_t OutOfLineBytes(const Vector& vector);

}  // namespace stoker
