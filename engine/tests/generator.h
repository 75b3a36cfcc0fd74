#pragma once

#include <initializer_list>

#include "tests/row_model.h"

namespace stoker {

// Random types, rows and batches. A seed gives the same ones with any compiler and standard library.
class Generator {
 public:
  explicit Generator(uint64_t seed) : state_(seed) {}

  uint64_t Bits();
  int32_t Below(int64_t bound) { return static_cast<int32_t>(Bits() % static_cast<uint64_t>(bound)); }
  int32_t Between(int32_t least, int32_t most) { return least + Below(int64_t{most} - least + 1); }
  bool Chance(double probability) { return Below(1'000'000) < probability * 1e6; }
  std::string Bytes(size_t size);

  template <typename T>
  T OneOf(std::initializer_list<T> choices) {
    return choices.begin()[Below(std::ssize(choices))];
  }

  Type AnyType();
  Schema AnySchema(int32_t columns);

  // Never null, and often at an edge of its type.
  Value AnyValue(Type type);

  // Each column has its own share of nulls and of repeats.
  Rows AnyRows(const Schema& schema, int32_t count);

  // The same, with no negative zero: Spark normalizes the keys of joins and groups.
  Rows AnyKeys(const Schema& schema, int32_t count);

  // Each column in any encoding and storage that can hold it, with arbitrary values behind its nulls.
  Batch Encode(MemoryPool& pool, const Schema& schema, std::span<const Row> rows);

 private:
  using Values = std::vector<const Value*>;

  Int128 AnyInteger(Int128 least, Int128 most);
  double AnyReal(Type type);
  std::string AnyString();

  VectorPtr EncodeColumn(MemoryPool& pool, Type type, const Values& values);
  VectorPtr EncodeFlat(MemoryPool& pool, Type type, const Values& values);
  VectorPtr EncodeAsDictionary(MemoryPool& pool, Type type, const Values& values);
  VectorPtr EncodeAsSelection(MemoryPool& pool, Type type, const Values& values);
  VectorPtr EncodeAsSlice(MemoryPool& pool, Type type, Values values);

  uint64_t state_;
};

}  // namespace stoker
