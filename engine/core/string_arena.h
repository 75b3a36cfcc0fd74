#pragma once

#include <vector>

#include "core/buffer.h"
#include "core/string_view.h"

namespace stoker {

// Owns the bytes of long strings, at addresses that never move.
class StringArena {
 public:
  explicit StringArena(MemoryPool& pool) : pool_(pool) {}

  char* Allocate(int64_t size) {
    if (size > left_ || chunks_.empty()) AddChunk(size);
    left_ -= size;
    return std::exchange(next_, next_ + size);
  }

  StringView Copy(std::string_view text) { return Copy(StringView(text)); }

  StringView Copy(const StringView& text) {
    if (text.is_inline()) return text;
    return {std::memcpy(Allocate(text.size()), text.data(), text.size()), text.size()};
  }

  int64_t allocated_bytes() const { return allocated_; }

 private:
  void AddChunk(int64_t size) {
    const int64_t usual = std::clamp(allocated_, 4 * kKilobyte, 512 * kKilobyte) - Buffer::kPadding;
    const Buffer& chunk = chunks_.emplace_back(pool_, std::max(size, usual));
    next_ = chunk.as<char>();
    left_ = chunk.capacity();
    allocated_ += left_;
  }

  MemoryPool& pool_;
  std::vector<Buffer> chunks_;
  char* next_ = nullptr;
  int64_t left_ = 0;
  int64_t allocated_ = 0;
};

}  // namespace stoker
