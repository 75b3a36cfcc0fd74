#pragma once

#include "core/bytes.h"

namespace stoker {

// Google's library is published only in a form that needs the system's C++ runtime, which the jar may not assume.
// Reads and writes up to 64 bytes past the spans. False if the data is damaged.
bool SnappyDecompress(ByteSpan source, std::span<uint8_t> target);

}  // namespace stoker
