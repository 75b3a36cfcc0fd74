#pragma once

#include "plan/plan.h"
#include "replay/taped_host.h"

namespace stoker {

// Saves a task's plan, and all the data that it gets from its host. The task must have no shared tables.
class Recording {
 public:
  Recording(const std::string& path, TaskHost& host, std::string_view plan, const TaskParameters& parameters);

  TaskHost& host() { return host_; }

  // The process keeps the rules of time zones for all tasks, so they do not pass through the host.
  void SaveZones();

 private:
  RecordingTape tape_;
  TapedHost host_;
};

// Runs a recorded task again, with at most that much memory, and gives the number of its rows or throws its error.
// It changes the time zones of the whole process.
int64_t Replay(const std::string& path, int64_t memory_limit);

}  // namespace stoker
