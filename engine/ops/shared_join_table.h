#pragma once

#include "hash/join_table.h"
#include "ops/task.h"

namespace stoker {

// The table of a broadcast join, with memory of its own, since it outlives the task that builds it.
class SharedJoinTable {
 public:
  // From all of a task's output. Null if the host does not grant the memory: each task then builds a table that
  // can spill.
  static std::shared_ptr<const JoinTable> Build(std::unique_ptr<MemoryHost> memory, Task& rows, const Schema& schema,
                                                std::span<const int32_t> key_columns,
                                                const std::function<void()>& poll);

  explicit SharedJoinTable(std::unique_ptr<MemoryHost> memory)
      : memory_(std::move(memory)), budget_(*memory_), pool_(budget_, "StokerBroadcastHashJoin") {}

 private:
  std::unique_ptr<MemoryHost> memory_;
  MemoryBudget budget_;
  MemoryPool pool_;
  std::optional<JoinTable> table_;
};

}  // namespace stoker
