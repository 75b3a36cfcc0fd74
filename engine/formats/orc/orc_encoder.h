#pragma once

#include "formats/file_encoder.h"

namespace stoker::orc {

struct WriteOptions {
  Schema types;

  // A footer with the types and the user's metadata, to which the rest is appended.
  std::string footer;
  int32_t compression = 0;
  int32_t compression_level = 0;
  int32_t block_bytes = 0;
  int32_t index_stride = 0;

  // Strings get a dictionary if at most this share of a stripe's first group is distinct.
  double dictionary_share = 0;

  // As a table format writes: times in no other calendar or zone, and maps in their own order.
  bool keeps_values = false;
};

MakeEncoder Encoder(WriteOptions options);

}  // namespace stoker::orc
