#pragma once

#include <optional>
#include <string>

#include "base/bytes.h"
#include "base/clock.h"

namespace stoker {

// Spare a client of HTTP a login for each request. They are good only at the process that made them.
class Cookies {
 public:
  // The value of a Set-Cookie header.
  std::string Issue(const std::string& user, Clock::duration lifetime) const;
  // Takes the value of a Cookie header.
  std::optional<std::string> UserOf(std::string_view header) const;

 private:
  std::string Sign(std::string_view claim) const;

  const std::string key_ = RandomBytes(32);
};

}  // namespace stoker
