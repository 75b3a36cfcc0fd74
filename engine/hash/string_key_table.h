#pragma once

#include "hash/few_strings.h"
#include "hash/tagged_slots.h"

namespace stoker {

// For one key that is held as a string.
class StringKeyTable final : public KeyTable {
 public:
  StringKeyTable(MemoryPool& pool, Type type)
      : pool_(pool), type_(type), keys_(pool), strings_(std::make_shared<StringArena>(pool)), slots_(pool) {}

  void Reserve(int32_t keys) override;
  void Insert(const Batch& keys, int32_t* ids) override;
  void Find(MemoryPool& scratch, const Batch& keys, int32_t* ids) const override;
  Batch Keys(int32_t first_id, int32_t count) const override;

  int32_t size() const override { return static_cast<int32_t>(keys_.size()); }
  int64_t allocated_bytes() const override {
    return keys_.allocated_bytes() + slots_.allocated_bytes() + strings_->allocated_bytes() +
           (few_ == nullptr ? 0 : few_->allocated_bytes());
  }

 private:
  void InsertByHash(const Batch& keys, int32_t* ids);
  void InsertAmongFew(const Batch& keys, int32_t* ids);

  template <typename Visitor>
  void ProbeAll(MemoryPool& scratch, const Vector& column, Visitor visit) const;

  MemoryPool& pool_;
  Type type_;
  Array<StringView> keys_;
  int32_t null_id_ = kAbsent;
  std::shared_ptr<StringArena> strings_;
  TaggedSlots slots_;
  std::unique_ptr<FewStrings> few_;  // While there are no more keys than it can hold.
};

}  // namespace stoker
