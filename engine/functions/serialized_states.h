#pragma once

#include "core/nested_view.h"
#include "core/vector.h"

// The states that Spark serializes through Java's streams and buffers, which put the most significant byte first.

namespace stoker {

template <typename T>
T SwapBytes(T value) {
  if constexpr (sizeof(T) == 4) {
    return std::bit_cast<T>(__builtin_bswap32(std::bit_cast<uint32_t>(value)));
  } else {
    return std::bit_cast<T>(__builtin_bswap64(std::bit_cast<uint64_t>(value)));
  }
}

// Reads what Spark or the engine wrote in the same query, so it checks nothing. The state must outlive it.
class StateReader {
 public:
  explicit StateReader(const StringView& state) : next_(BytesOf(state)) {}

  template <typename T>
  T Read() {
    return SwapBytes(Load<T>(Skip(sizeof(T))));
  }

  // Returns the start of what it skips.
  const uint8_t* Skip(int64_t bytes) { return std::exchange(next_, next_ + bytes); }

 private:
  const uint8_t* next_;
};

// Builds a binary column, a state at a time.
class StateWriter {
 public:
  StateWriter(MemoryPool& pool, int32_t states)
      : column_(Vector::Flat(pool, TypeKind::kBinary, states)), arena_(column_->AddArena(pool)) {}

  // `write` must write exactly so many bytes.
  template <typename Function>
  void Append(int64_t bytes, Function write) {
    CheckValueSize(bytes);
    const char* start = next_ = arena_.Allocate(bytes);
    write();
    Check(next_ == start + bytes, "a state differs from its announced size");
    column_->mutable_values<StringView>()[states_++] = StringView(start, bytes);
  }

  template <typename T>
  void Write(T value) {
    value = SwapBytes(value);
    WriteBytes(&value, sizeof(T));
  }
  void WriteBytes(const void* bytes, int64_t size) { std::memcpy(std::exchange(next_, next_ + size), bytes, size); }

  VectorPtr Finish() { return std::move(column_); }

 private:
  MutableVectorPtr column_;
  StringArena& arena_;
  char* next_ = nullptr;
  int32_t states_ = 0;
};

}  // namespace stoker
