#pragma once

#include <cstdio>
#include <memory>
#include <string>

#include "core/buffer.h"

namespace stoker {

// Writes a new file through a buffer. Failures are ErrorKind::kIo, and name the file and the cause.
class LocalFileWriter {
 public:
  LocalFileWriter(MemoryPool& pool, std::string path);

  void Write(const void* data, size_t size);
  void Close();

 private:
  struct Closer {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  void Require(bool succeeded) const;

  std::string path_;
  Buffer buffer_;
  std::unique_ptr<std::FILE, Closer> file_;
};

}  // namespace stoker
