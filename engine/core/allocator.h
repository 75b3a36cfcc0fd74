#pragma once

#include <array>
#include <vector>

#include "core/bytes.h"

namespace stoker {

// Blocks come in size classes, four to a doubling, so that a freed one fits the next request.
int64_t BlockSizeFor(int64_t bytes);

// Large blocks are mapped, so that freeing them lowers the resident size. Returns null when the system refuses.
uint8_t* AllocateBlock(int64_t block_size);
void FreeBlock(uint8_t* block, int64_t block_size) noexcept;

// Freed blocks kept for reuse, up to a total size. Not thread-safe.
class BlockCache {
 public:
  explicit BlockCache(int64_t capacity) : capacity_(capacity) {}

  uint8_t* Take(int64_t block_size) noexcept;
  bool Keep(uint8_t* block, int64_t block_size) noexcept;
  int64_t bytes() const { return bytes_; }

  // Hands every block to FreeBlock.
  void Clear() noexcept;

 private:
  static constexpr size_t kClasses = 256;

  // A kept block begins with the link to the next of its class.
  struct FreeList {
    uint8_t* head = nullptr;
    int64_t block_size = 0;
  };

  std::array<FreeList, kClasses> lists_;
  int64_t capacity_;
  int64_t bytes_ = 0;
};

}  // namespace stoker
