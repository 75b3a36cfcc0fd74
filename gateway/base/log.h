#pragma once

#include <map>
#include <mutex>
#include <string>
#include <string_view>

namespace stoker {

// A line for the operator, on standard error.
void Log(std::string_view message);

// Who did what, as a JSON object on each line. It also counts the events.
class AuditLog {
 public:
  explicit AuditLog(std::string path);

  void Record(const std::string& event, const std::map<std::string, std::string>& facts);
  std::map<std::string, int64_t> counts() const;

 private:
  const std::string path_;
  mutable std::mutex mutex_;
  std::map<std::string, int64_t> counts_;
};

}  // namespace stoker
