#pragma once

#include <string>

namespace stoker {

class MemoryPool;

// Every pool of the process is listed while it lives.
void ListPool(const MemoryPool& pool);
void UnlistPool(const MemoryPool& pool) noexcept;

// Who holds the native memory now, as lines of "task;operator bytes", which flame graph tools read.
// Safe to call from any thread.
std::string HeapProfile();

}  // namespace stoker
