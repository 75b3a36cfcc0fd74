#include "formats/parquet/page_stream.h"

#include "io/codec.h"

namespace stoker::parquet {
namespace {

constexpr int64_t kUsualHeaderBytes = 256;

std::optional<Codec> CodecOf(Compression compression) {
  switch (compression) {
    case Compression::kSnappy:
      return Codec::kSnappy;
    case Compression::kGzip:
      return Codec::kGzip;
    case Compression::kZstd:
      return Codec::kZstd;
    case Compression::kLz4Raw:
      return Codec::kLz4Raw;
    default:
      return std::nullopt;
  }
}

int64_t FirstPageOffset(const ColumnChunk& chunk) {
  const int64_t dictionary = chunk.dictionary_page_offset.value_or(0);
  return dictionary > 0 && dictionary < chunk.data_page_offset ? dictionary : chunk.data_page_offset;
}

}  // namespace

bool IsSupported(Compression compression) { return compression == Compression::kNone || CodecOf(compression); }

PageStream::PageStream(MemoryPool& pool, InputFile& file, const ColumnChunk& chunk, int64_t window_bytes,
                       ReadCounters& counters)
    : pool_(pool),
      file_(file),
      counters_(counters),
      compression_(chunk.compression),
      window_bytes_(window_bytes),
      next_offset_(FirstPageOffset(chunk)),
      end_offset_(next_offset_) {
  CheckFile(next_offset_ >= 0 && chunk.compressed_size >= 0 && chunk.compressed_size <= file.size() - next_offset_,
            "a column chunk lies outside the file");
  end_offset_ += chunk.compressed_size;
}

ByteSpan PageStream::Fetch(int64_t offset, int64_t size) {
  CheckFile(size <= end_offset_ - offset, "a page runs past the end of its column chunk");
  const int64_t held = window_ == nullptr ? -1 : window_offset_ + window_->size() - offset;
  if (held < size) {
    const BufferPtr window =
        AllocateBuffer(pool_, std::min(std::max(size + kUsualHeaderBytes, window_bytes_), end_offset_ - offset));
    const int64_t kept = std::max<int64_t>(held, 0);
    if (kept > 0) std::memcpy(window->data(), window_->data() + (offset - window_offset_), kept);
    file_.ReadAt(offset + kept, {window->data() + kept, window->data() + window->size()});
    counters_.bytes_read += window->size() - kept;
    window_ = window;
    window_offset_ = offset;
  }
  return window_->bytes().subspan(offset - window_offset_);
}

const PageHeader& PageStream::NextHeader() {
  const int64_t left = end_offset_ - next_offset_;
  CheckFile(left > 0, "a column has fewer values than its row group has rows");
  // A header does not say how long it is, and statistics can make it long.
  for (int64_t wanted = kUsualHeaderBytes;;) {
    const ByteSpan bytes = Fetch(next_offset_, std::min(wanted, left));
    try {
      header_ = ParsePageHeader(bytes);
      break;
    } catch (const UserError&) {
      if (std::ssize(bytes) >= left) throw;
      wanted = 4 * std::ssize(bytes);
    }
  }
  next_offset_ += header_.size + header_.compressed_size;
  return header_;
}

PageBytes PageStream::Expand(ByteSpan stored, int64_t size, bool is_compressed) {
  const std::optional<Codec> codec = CodecOf(compression_);
  if (!is_compressed || !codec) return {window_, ByteCursor(stored)};
  const BufferPtr expanded = AllocateBuffer(pool_, size);
  Decompress(*codec, stored, {expanded->data(), static_cast<size_t>(size)});
  return {expanded, ByteCursor(expanded->bytes())};
}

Page PageStream::ReadBody() {
  ByteCursor body(
      Fetch(next_offset_ - header_.compressed_size, header_.compressed_size).first(header_.compressed_size));
  const auto take = [&](int32_t bytes) {
    return PageBytes{bytes > 0 ? window_ : nullptr, ByteCursor(body.TakeSpan(bytes))};
  };
  const PageBytes repetitions = take(header_.repetition_bytes);
  const PageBytes definitions = take(header_.definition_bytes);
  const int64_t size = int64_t{header_.uncompressed_size} - header_.repetition_bytes - header_.definition_bytes;
  CheckFile(size >= 0, "a page is smaller than its levels");
  return {repetitions, definitions, Expand(body.rest(), size, header_.is_compressed)};
}

}  // namespace stoker::parquet
