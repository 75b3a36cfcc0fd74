#include "base/log.h"

#include <fcntl.h>

#include <chrono>
#include <format>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "base/owned.h"

namespace stoker {
namespace {

std::string Now() {
  return std::format("{:%FT%TZ}", std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now()));
}

// For each line anew, so that the file can be rotated by renaming it.
int OpenToAppend(const std::string& path) {
  return open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
}

}  // namespace

void Log(std::string_view message) {
  std::string line = std::format("{} {}", Now(), message);
  std::ranges::replace_if(line, [](unsigned char character) { return character < ' '; }, ' ');
  std::cerr << line + '\n';
}

AuditLog::AuditLog(std::string path) : path_(std::move(path)) {
  const Descriptor file(Checked(OpenToAppend(path_), "write the audit log " + path_));
}

void AuditLog::Record(const std::string& event, const std::map<std::string, std::string>& facts) {
  nlohmann::ordered_json record = {{"time", Now()}, {"event", event}};
  for (const auto& [name, value] : facts) {
    if (!value.empty()) record[name] = value;
  }
  const std::string line = record.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
  const std::scoped_lock lock(mutex_);
  ++counts_[event];
  const Descriptor file(OpenToAppend(path_));
  if (write(file.get(), line.data(), line.size()) != std::ssize(line)) Log("cannot write to " + path_ + ": " + line);
}

std::map<std::string, int64_t> AuditLog::counts() const {
  const std::scoped_lock lock(mutex_);
  return counts_;
}

}  // namespace stoker
