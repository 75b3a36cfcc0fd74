#include "ops/shared_join_table.h"

#include "ops/batch_buffer.h"

namespace stoker {

std::shared_ptr<const JoinTable> SharedJoinTable::Build(std::unique_ptr<MemoryHost> memory, Task& rows,
                                                        const Schema& schema, std::span<const int32_t> key_columns,
                                                        const std::function<void()>& poll) {
  const auto shared = std::make_shared<SharedJoinTable>(std::move(memory));
  BatchBuffer buffer(shared->pool_, schema);
  Reservation index_memory(shared->pool_);
  while (const std::optional<Batch> batch = rows.Next()) {
    buffer.Append(*batch);
    index_memory.Resize(index_memory.bytes() + JoinTable::IndexBytes(*batch, key_columns));
    if (!shared->budget_.Settle()) return nullptr;
  }
  index_memory.Resize(0);
  const JoinTable& table = shared->table_.emplace(shared->pool_, buffer.TakeAll(), key_columns, poll);
  shared->budget_.ReleaseAllUnused();
  return {shared, &table};
}

}  // namespace stoker
