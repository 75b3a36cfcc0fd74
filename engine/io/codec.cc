#include "io/codec.h"

#include <lz4.h>
#include <zlib.h>
#include <zstd.h>

#include <memory>

#include "core/error.h"
#include "io/snappy.h"

namespace stoker {
namespace {

// The data may be several gzip members in a row.
bool Gunzip(ByteSpan source, std::span<uint8_t> target) {
  z_stream stream{};
  if (inflateInit2(&stream, MAX_WBITS + 32) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> cleanup(&stream, inflateEnd);
  stream.next_in = source.data();
  stream.avail_in = source.size();
  stream.next_out = target.data();
  stream.avail_out = target.size();
  while (inflate(&stream, Z_FINISH) == Z_STREAM_END) {
    if (stream.avail_out == 0) return true;
    inflateReset(&stream);
  }
  return false;
}

bool TryDecompress(Codec codec, ByteSpan source, std::span<uint8_t> target) {
  switch (codec) {
    case Codec::kSnappy:
      return SnappyDecompress(source, target);
    case Codec::kGzip:
      return Gunzip(source, target);
    case Codec::kZstd:
      return ZSTD_decompress(target.data(), target.size(), source.data(), source.size()) == target.size();
    case Codec::kLz4Raw:
      return LZ4_decompress_safe(reinterpret_cast<const char*>(source.data()), reinterpret_cast<char*>(target.data()),
                                 static_cast<int>(source.size()),
                                 static_cast<int>(target.size())) == std::ssize(target);
  }
  return false;
}

}  // namespace

void Decompress(Codec codec, ByteSpan source, std::span<uint8_t> target) {
  CheckFile(target.empty() || TryDecompress(codec, source, target), "compressed data is damaged");
}

}  // namespace stoker
