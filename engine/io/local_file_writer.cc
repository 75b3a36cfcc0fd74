#include "io/local_file_writer.h"

#include <cerrno>
#include <system_error>

#include "core/error.h"

namespace stoker {

LocalFileWriter::LocalFileWriter(MemoryPool& pool, std::string path)
    : path_(std::move(path)), buffer_(pool, 256 * kKilobyte), file_(std::fopen(path_.c_str(), "wbe")) {
  Require(file_ != nullptr);
  Require(std::setvbuf(file_.get(), buffer_.as<char>(), _IOFBF, buffer_.size()) == 0);
}

void LocalFileWriter::Write(const void* data, size_t size) { Require(std::fwrite(data, 1, size, file_.get()) == size); }

void LocalFileWriter::Close() { Require(std::fclose(file_.release()) == 0); }

void LocalFileWriter::Require(bool succeeded) const {
  if (!succeeded) throw UserError(ErrorKind::kIo, path_ + ": " + std::generic_category().message(errno));
}

}  // namespace stoker
