#pragma once

#include "hash/key_table.h"

namespace stoker {

// Array mode for keys that are all in small dictionaries: the codes of a row, combined, index the id of its key.
// Only a combination that is new since the dictionaries changed goes to the table.
class CodeCache {
 public:
  explicit CodeCache(MemoryPool& pool) : pool_(pool), ids_(pool) {}

  // False, with nothing done, if the keys are not of that kind.
  bool TryInsert(const Batch& keys, KeyTable& table, int32_t* ids);

 private:
  bool Adopt(const Batch& keys);

  MemoryPool& pool_;

  // Weak, because a leaf may be a column of a join's table, which spilling must be able to free.
  std::vector<std::weak_ptr<const Vector>> leaves_;
  int64_t rows_with_leaves_ = 0;
  Array<int32_t> ids_;
};

}  // namespace stoker
