#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <thread>

#include "base/clock.h"
#include "base/config.h"

namespace stoker {

struct Command {
  // The first is the program's path. No shell reads them.
  Names arguments;
  // On top of the gateway's own.
  Settings environment;
  // If empty, the gateway's standard error.
  std::filesystem::path output;
};

// It gets SIGTERM when the thread that started it ends, and so when the gateway is killed.
class Process {
 public:
  explicit Process(const Command& command);
  Process(const Process&) = delete;
  // Kills what is left of its group.
  ~Process();

  // The exit status, or 128 and the signal's number. Nothing if it still runs after that time.
  std::optional<int> Wait(Clock::duration patience) const;
  void Terminate() const;
  pid_t id() const { return id_; }

 private:
  pid_t id_;
};

// Keeps a program running, until the thread is asked to stop.
std::jthread KeepRunning(std::string name, Command command);

std::string ReadFile(const std::filesystem::path& path);

}  // namespace stoker
