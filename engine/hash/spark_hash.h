#pragma once

#include "core/vector.h"

// Spark's hash functions, to the bit. Each column is hashed with the hash so far as its seed, and a null leaves
// the hash as it is.

namespace stoker {

constexpr int32_t kSparkHashSeed = 42;

int32_t Murmur3OfLong(int64_t value, int32_t seed);

// With the published algorithm's tail, and no seed.
int32_t PublishedMurmur3(std::string_view bytes);

void UpdateMurmur3(MemoryPool& pool, const VectorPtr& column, int32_t* hashes);
void UpdateXxHash64(MemoryPool& pool, const VectorPtr& column, int64_t* hashes);

}  // namespace stoker
