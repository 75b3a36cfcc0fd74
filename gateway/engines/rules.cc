#include "engines/rules.h"

#include <format>

namespace stoker {

Rules::Rules(const Config::Launch& config) : config_(config) {
  if (config.rules_file.empty()) return;
  source_ = ReadFile(config.rules_file);
  json_ = Translate();
}

void Rules::SendTo(Engine& engine) {
  const std::scoped_lock lock(mutex_);
  if (!json_.empty()) engine.Send(FrameKind::kRules, json_);
}

void Rules::Reload(const Pool& pool) {
  if (config_.rules_file.empty()) return;
  const std::string source = ReadFile(config_.rules_file);
  if (std::exchange(source_, source) == source) return;
  try {
    std::string json = Translate();
    const std::scoped_lock lock(mutex_);
    json_ = std::move(json);
  } catch (const std::exception& error) {
    Log(std::format("the earlier rules stay: {}", error.what()));
    return;
  }
  for (const Pool::Member& member : pool.members()) SendTo(*member.engine);
  Log("the rules have been read again");
}

std::string Rules::Translate() const {
  const auto output = std::filesystem::path(config_.folder) / std::format("rules-{}.json", getpid());
  std::filesystem::remove(output);
  const auto status = Process({.arguments = config_.rules_command, .output = output}).Wait(Seconds(60));
  std::string printed = ReadFile(output);
  std::filesystem::remove(output);
  if (status != 0) throw std::runtime_error(printed);
  return printed;
}

}  // namespace stoker
