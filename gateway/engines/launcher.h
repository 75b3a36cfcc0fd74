#pragma once

#include <filesystem>

#include "base/process.h"
#include "engines/engine.h"

namespace stoker {

// Runs spark-submit for engines.
class Launcher {
 public:
  // The settings tell an engine how to call back.
  Launcher(const Config& config, Settings callback) : config_(config), callback_(std::move(callback)) {}

  // Starts the engine, and returns when it has ended and its process is gone.
  void Supervise(Engine& engine) const;
  void RemoveOldLogs() const;

 private:
  void Watch(Engine& engine) const;
  // An engine has no keytab, so the gateway fetches tokens in its user's name.
  bool RenewTokens(Engine& engine) const;
  Command Submission(const Engine& engine, const std::string& main_class, const Settings& overrides) const;
  Settings SettingsOf(const Engine& engine) const;
  std::filesystem::path FileOf(const Engine& engine, const std::string& extension) const;

  const Config& config_;
  const Settings callback_;
};

// As Java reads them.
std::string AsProperties(const Settings& settings);
// The lines of spark-submit's output that say why it failed.
std::string CauseInLog(std::string_view log);

}  // namespace stoker
