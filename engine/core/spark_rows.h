#pragma once

#include "core/batch.h"

// Spark's UnsafeRow is the one format in which rows cross to and from the JVM.
// A run of rows is, for each, its size in 8 bytes and then the row.

namespace stoker {

// Replaces the contents of `target`.
void EncodeRows(MemoryPool& pool, const Batch& batch, Array<uint8_t>& target);

// One field of some rows, in its widest storage, and null for a null pointer. The caller retains its strings.
MutableVectorPtr DecodeField(MemoryPool& pool, const Schema& schema, int32_t field,
                             std::span<const uint8_t* const> rows);

// The strings of the result point into `rows`.
Batch DecodeRows(MemoryPool& pool, const Schema& schema, const BufferPtr& rows);

}  // namespace stoker
