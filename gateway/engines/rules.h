#pragma once

#include "engines/pool.h"

namespace stoker {

// The access rules, which the gateway only carries to the engines.
class Rules {
 public:
  // Throws if the file is faulty.
  explicit Rules(const Config::Launch& config);

  void SendTo(Engine& engine);
  // If the file has changed. A faulty one leaves the rules as they were.
  void Reload(const Pool& pool);

 private:
  std::string Translate() const;

  const Config::Launch& config_;
  std::string source_;
  std::mutex mutex_;
  std::string json_;
};

}  // namespace stoker
