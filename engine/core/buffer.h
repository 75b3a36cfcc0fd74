#pragma once

#include <algorithm>
#include <memory>
#include <utility>

#include "core/memory.h"

namespace stoker {

// Uninitialized bytes from a pool, followed by padding that loops may read and overwrite.
class Buffer {
 public:
  static constexpr int64_t kPadding = 64;

  Buffer() = default;
  Buffer(MemoryPool& pool, int64_t size)
      : pool_(&pool), size_(size), block_size_(BlockSizeFor(size + kPadding)), data_(pool.Allocate(block_size_)) {}
  ~Buffer() {
    if (data_ != nullptr) pool_->Free(data_, block_size_);
  }

  Buffer(Buffer&& other) noexcept { Swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    Buffer(std::move(other)).Swap(*this);
    return *this;
  }

  uint8_t* data() const { return data_; }
  int64_t size() const { return size_; }
  int64_t capacity() const { return std::max<int64_t>(block_size_ - kPadding, 0); }
  ByteSpan bytes() const { return {data_, static_cast<size_t>(size_)}; }

  template <typename T>
  T* as() const {
    return reinterpret_cast<T*>(data_);
  }

 private:
  void Swap(Buffer& other) noexcept {
    std::swap(pool_, other.pool_);
    std::swap(size_, other.size_);
    std::swap(block_size_, other.block_size_);
    std::swap(data_, other.data_);
  }

  MemoryPool* pool_ = nullptr;
  int64_t size_ = 0;
  int64_t block_size_ = 0;
  uint8_t* data_ = nullptr;
};

using BufferPtr = std::shared_ptr<Buffer>;

inline BufferPtr AllocateBuffer(MemoryPool& pool, int64_t size) { return std::make_shared<Buffer>(pool, size); }

// A growable array of plain values in a pool. New elements are uninitialized unless a value is given.
template <typename T>
class Array {
 public:
  explicit Array(MemoryPool& pool) : pool_(&pool) {}
  Array(MemoryPool& pool, int64_t size) : pool_(&pool) { Resize(size); }
  Array(MemoryPool& pool, int64_t size, T value) : pool_(&pool) { Resize(size, value); }

  T* data() const { return buffer_.as<T>(); }
  T* begin() const { return data(); }
  T* end() const { return data() + size_; }
  T& operator[](int64_t index) const { return data()[index]; }
  std::span<const T> span() const { return {data(), static_cast<size_t>(size_)}; }
  int64_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  int64_t allocated_bytes() const { return buffer_.capacity(); }

  void Reserve(int64_t size) {
    const int64_t bytes = size * kElementBytes;
    if (bytes <= buffer_.capacity() && buffer_.data() != nullptr) return;
    Buffer grown(*pool_, std::max(bytes, 2 * buffer_.size()));
    if (size_ > 0) std::memcpy(grown.data(), buffer_.data(), size_ * kElementBytes);
    buffer_ = std::move(grown);
  }

  void Resize(int64_t size) {
    Reserve(size);
    size_ = size;
  }

  void Resize(int64_t size, T value) {
    Reserve(size);
    if (size > size_) std::fill(end(), begin() + size, value);
    size_ = size;
  }

  // Returns the first of `count` new elements.
  T* Extend(int64_t count) {
    Resize(size_ + count);
    return end() - count;
  }

  void PushBack(T value) { *Extend(1) = value; }
  void Clear() { size_ = 0; }

  void Free() {
    buffer_ = Buffer();
    size_ = 0;
  }

 private:
  static constexpr int64_t kElementBytes = sizeof(T);

  MemoryPool* pool_;
  Buffer buffer_;
  int64_t size_ = 0;
};

}  // namespace stoker
