#include "formats/parquet/rle_decoder.h"

#include <algorithm>

#include "io/bit_packing.h"

namespace stoker::parquet {

RleDecoder::RleDecoder(ByteSpan bytes, int32_t width) : cursor_(bytes), width_(width) {
  CheckFile(width <= 32, "a bit width is over 32");
  // With no bits there is one possible value, and some writers store no runs.
  if (width == 0) left_in_run_ = INT64_MAX;
}

void RleDecoder::NextRun() {
  const auto header = static_cast<uint32_t>(cursor_.ReadVarint());
  if ((header & 1) == 0) {
    left_in_run_ = header >> 1;
    packed_ = nullptr;
    repeated_ = 0;
    const int32_t bytes = (width_ + 7) / 8;
    std::memcpy(&repeated_, cursor_.Take(bytes), bytes);
    return;
  }
  // The last run may be cut short of its padding.
  const int64_t bytes = std::min(int64_t{header >> 1} * width_, cursor_.remaining());
  left_in_run_ = bytes * 8 / width_;
  packed_ = cursor_.Take(bytes);
  packed_index_ = 0;
}

void RleDecoder::Read(int32_t count, uint32_t* values) {
  while (count > 0) {
    if (left_in_run_ == 0) NextRun();
    const auto taken = static_cast<int32_t>(std::min<int64_t>(count, left_in_run_));
    if (packed_ == nullptr) {
      std::fill_n(values, taken, repeated_);
    } else {
      const int32_t unaligned = std::min(taken, static_cast<int32_t>(-packed_index_ & 7));
      for (int32_t i = 0; i < unaligned; ++i)
        values[i] = static_cast<uint32_t>(UnpackOne(packed_, width_, packed_index_ + i));
      Unpack32(packed_ + (packed_index_ + unaligned) / 8 * width_, width_, taken - unaligned, values + unaligned);
      packed_index_ += taken;
    }
    left_in_run_ -= taken;
    values += taken;
    count -= taken;
  }
}

void RleDecoder::Skip(int64_t count) {
  while (count > 0) {
    if (left_in_run_ == 0) NextRun();
    const int64_t taken = std::min(count, left_in_run_);
    packed_index_ += taken;
    left_in_run_ -= taken;
    count -= taken;
  }
}

bool RleDecoder::SkipIfAll(uint32_t value, int32_t count) {
  if (left_in_run_ == 0) NextRun();
  if (packed_ != nullptr || repeated_ != value || left_in_run_ < count) return false;
  left_in_run_ -= count;
  return true;
}

}  // namespace stoker::parquet
