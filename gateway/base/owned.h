#pragma once

#include <unistd.h>

#include <memory>
#include <utility>

namespace stoker {

template <auto Free>
struct FreeWith {
  void operator()(auto* pointer) const { Free(pointer); }
};

// An object of a C library.
template <typename T, auto Free>
using Owned = std::unique_ptr<T, FreeWith<Free>>;

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  int get() const { return number_; }

 private:
  int number_;
};

}  // namespace stoker
