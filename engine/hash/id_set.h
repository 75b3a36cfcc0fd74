#pragma once

#include <unordered_map>

#include "core/buffer.h"

namespace stoker {

// A set of numbers that lie close together, at no more than about four bytes each and one bit where they are dense.
class IdSet {
 public:
  explicit IdSet(MemoryPool& pool) : pool_(pool) {}

  // False if it was there.
  bool Insert(int64_t id);

 private:
  // The low 16 bits of the ids that share the others: in order, or as a bitmap once that is no larger.
  struct Block {
    Array<uint16_t> words;
    bool is_bitmap = false;
  };

  static bool SetBit(Array<uint16_t>& bitmap, uint16_t bit);

  MemoryPool& pool_;
  std::unordered_map<int64_t, Block> blocks_;
  int64_t last_high_ = 0;
  Block* last_block_ = nullptr;
};

}  // namespace stoker
