#include "core/heap_profile.h"

#include <map>
#include <mutex>
#include <unordered_set>

#include "core/memory.h"

namespace stoker {
namespace {

struct LivePools {
  std::mutex mutex;
  std::unordered_set<const MemoryPool*> pools;
};

// Never destroyed: a task may still be running when the process exits.
LivePools& Live() {
  static auto* const live = new LivePools;
  return *live;
}

}  // namespace

void ListPool(const MemoryPool& pool) {
  const std::lock_guard lock(Live().mutex);
  Live().pools.insert(&pool);
}

void UnlistPool(const MemoryPool& pool) noexcept {
  const std::lock_guard lock(Live().mutex);
  Live().pools.erase(&pool);
}

std::string HeapProfile() {
  std::map<std::string, int64_t> bytes_by_owner;
  {
    const std::lock_guard lock(Live().mutex);
    for (const MemoryPool* pool : Live().pools) {
      if (const int64_t bytes = pool->used(); bytes > 0) bytes_by_owner[pool->Describe()] += bytes;
    }
  }
  std::string profile;
  for (const auto& [owner, bytes] : bytes_by_owner) profile += owner + " " + std::to_string(bytes) + "\n";
  return profile;
}

}  // namespace stoker
