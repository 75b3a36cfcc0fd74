#pragma once

#include "core/bytes.h"

namespace stoker {

enum class Codec : uint8_t { kSnappy, kGzip, kZstd, kLz4Raw };

// Fills `target` exactly, or throws. Both spans lie in Buffers, whose padding may be read and overwritten.
void Decompress(Codec codec, ByteSpan source, std::span<uint8_t> target);

}  // namespace stoker
