#pragma once

#include <cstdint>
#include <source_location>
#include <stdexcept>
#include <string>

namespace stoker {

// The host maps each kind to one of Spark's error classes. The numbers are part of the JNI interface.
enum class ErrorKind : uint8_t {
  kArithmeticOverflow = 0,
  kCorruptFile = 1,
  kCorruptBlock = 2,
  kOutOfMemory = 3,
  kIo = 4,
  kSeveralMatches = 5,
  kUserFunction = 6,
  kMergedTwice = 7,
};

// A failure caused by the query, its data or its resources.
class UserError : public std::runtime_error {
 public:
  UserError(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  ErrorKind kind() const { return kind_; }

  // The host's input that was being read, or -1.
  int32_t input() const { return input_; }
  void set_input(int32_t input) { input_ = input; }

 private:
  ErrorKind kind_;
  int32_t input_ = -1;
};

// A bug in Stoker.
class InternalError : public std::logic_error {
 public:
  explicit InternalError(const std::string& message, std::source_location where = std::source_location::current())
      : std::logic_error(message + " (" + where.file_name() + ":" + std::to_string(where.line()) + ")") {}
};

inline void Check(bool holds, const char* message, std::source_location where = std::source_location::current()) {
  if (!holds) [[unlikely]] {
    throw InternalError(message, where);
  }
}

inline void CheckValueSize(int64_t bytes) {
  if (bytes > INT32_MAX - 16) [[unlikely]] {
    throw UserError(ErrorKind::kOutOfMemory,
                    "A value of " + std::to_string(bytes) + " bytes is beyond the 2 GB that Spark can hold in one");
  }
}

// Guards every length and offset that comes from a file.
inline void CheckFile(bool holds, const char* problem) {
  if (!holds) [[unlikely]] {
    throw UserError(ErrorKind::kCorruptFile, problem);
  }
}

}  // namespace stoker
