#pragma once

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>

namespace stoker {

// The client is told the message, and may go on.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The connection cannot be used any more.
class BrokenConnection : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline int Checked(int result, const std::string& purpose) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), "cannot " + purpose);
  return result;
}

}  // namespace stoker
