#pragma once

#include <xxhash.h>

#include "core/bytes.h"

// A block is some rows of a schema that both ends know. Shuffle, broadcast and spill all use it, and it never
// outlives the application that wrote it.
//
//   block     header, column...
//   column    flags, [nulls: integers], values
//   values    integers | bytes (floating point, wide decimals) | strings | entry count, strings, codes: integers
//   strings   lengths: integers, bytes
//   integers  least value (zigzag varint), bit width, the offsets from the least value, packed
//   bytes     size (varint), size after LZ4 or 0 if stored as they are (varint), data

namespace stoker {

struct BlockHeader {
  uint32_t size;  // With this header. First, so that the JVM can find where a block ends.
  uint32_t rows;
  uint32_t expanded_bytes;  // Of its `bytes` sections.
  uint32_t checksum;
};

constexpr uint8_t kColumnHasNulls = 1;
constexpr uint8_t kColumnIsWide = 2;
constexpr uint8_t kColumnIsDictionary = 4;

inline uint32_t BlockChecksum(const BlockHeader& header, ByteSpan block) {
  const ByteSpan columns = block.subspan(sizeof(BlockHeader));
  const uint64_t hash = XXH3_64bits(columns.data(), columns.size());
  return static_cast<uint32_t>(hash) ^ header.rows ^ std::rotl(header.expanded_bytes, 16);
}

}  // namespace stoker
