#include "hash/key_table.h"

#include "hash/integer_key_table.h"
#include "hash/packed_key_table.h"

namespace stoker {

std::unique_ptr<KeyTable> KeyTable::Create(MemoryPool& pool, const Schema& key_types) {
  if (key_types.size() == 1 && IsSmallInteger(key_types[0].widest_storage())) {
    return std::make_unique<IntegerKeyTable>(pool, key_types[0]);
  }
  return std::make_unique<PackedKeyTable>(pool, key_types);
}

}  // namespace stoker
