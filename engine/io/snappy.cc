#include "io/snappy.h"

#include <array>

#include "io/byte_cursor.h"

namespace stoker {
namespace {

// The two low bits of a tag byte say what follows: literal bytes, or a copy with a 1, 2 or 4 byte offset.
constexpr uint32_t kLiteral = 0;
constexpr uint32_t kFarCopy = 3;
constexpr uint32_t kLongestShortLiteral = 60;
constexpr int64_t kShortCopy = 32;

struct Element {
  uint8_t length;
  uint8_t input_bytes;
  uint16_t offset_high_bits;
  uint16_t offset_mask;
  uint16_t is_literal;
};

// A length of 255 sends the rare tags to the careful path.
constexpr std::array<Element, 256> kElements = [] {
  std::array<Element, 256> elements{};
  for (uint32_t tag = 0; tag < 256; ++tag) {
    const auto length = static_cast<uint8_t>((tag >> 2) + 1);
    const std::array<Element, 4> by_kind = {
        Element{length, static_cast<uint8_t>(length + 1), 0, 0, 1},
        Element{static_cast<uint8_t>((tag >> 2 & 7) + 4), 2, static_cast<uint16_t>(tag >> 5 << 8), 0xFF, 0},
        Element{length, 3, 0, 0xFFFF, 0}, Element{255, 5, 0, 0, 0}};
    elements[tag] = by_kind[tag & 3];
  }
  return elements;
}();

struct Decoder {
  const uint8_t* input;
  const uint8_t* input_end;
  uint8_t* output_begin;
  uint8_t* output;
  uint8_t* output_end;

  // Short elements that do not overlap their source, with no branch on their kind.
  void DecodeShortElements() {
    const uint8_t* in = input;
    uint8_t* out = output;
    uint64_t tag = *in;
    while (in < input_end && out < output_end) {
      const Element element = kElements[tag];
      const int64_t length = element.length;
      const int64_t offset = (Load<uint16_t>(in + 1) & element.offset_mask) | element.offset_high_bits;
      const int64_t reach = element.is_literal != 0 ? length : offset;
      if (length > kShortCopy || reach < length || offset > out - output_begin) [[unlikely]]
        break;
      const auto literal_mask = -static_cast<uintptr_t>(element.is_literal);
      const uintptr_t from = (reinterpret_cast<uintptr_t>(in + 1) & literal_mask) |
                             (reinterpret_cast<uintptr_t>(out - offset) & ~literal_mask);
      // Loading both candidates for the next tag keeps the table off the loop's critical path.
      const uint64_t literal_step = (tag >> 2) + 2;
      const uint64_t copy_step = (tag & 3) + 1;
      const uint64_t is_literal = -static_cast<uint64_t>((tag & 3) == kLiteral);
      tag = (in[literal_step & 63] & is_literal) | (in[copy_step] & ~is_literal);
      in += (literal_step & is_literal) | (copy_step & ~is_literal);
      Store(out, Load<UInt128>(std::bit_cast<const uint8_t*>(from)));
      if (length > 16) [[unlikely]] {
        Store(out + 16, Load<UInt128>(std::bit_cast<const uint8_t*>(from) + 16));
      }
      out += length;
    }
    input = in;
    output = out;
  }

  bool DecodeLiteral(uint32_t tag) {
    int64_t length = (tag >> 2) + 1;
    if (length > kLongestShortLiteral) {
      const int64_t length_bytes = length - kLongestShortLiteral;
      length = static_cast<int64_t>(Load<uint64_t>(input) & ((uint64_t{1} << (8 * length_bytes)) - 1)) + 1;
      input += length_bytes;
    }
    if (length > input_end - input || length > output_end - output) return false;
    std::memcpy(output, input, length);
    input += length;
    output += length;
    return true;
  }

  bool DecodeCopy(uint32_t tag) {
    const Element element = kElements[tag];
    const bool far = (tag & 3) == kFarCopy;
    const int64_t length = far ? (tag >> 2) + 1 : element.length;
    const int64_t offset =
        far ? Load<uint32_t>(input) : (Load<uint16_t>(input) & element.offset_mask) | element.offset_high_bits;
    input += element.input_bytes - 1;
    if (offset == 0 || offset > output - output_begin || length > output_end - output) return false;
    if (offset >= 8) {
      for (int64_t i = 0; i < length; i += 8) Store(output + i, Load<uint64_t>(output + i - offset));
    } else {
      for (int64_t i = 0; i < length; ++i) output[i] = output[i - offset];
    }
    output += length;
    return true;
  }

  bool Decode() {
    while (true) {
      DecodeShortElements();
      if (input >= input_end || output >= output_end) return input == input_end && output == output_end;
      const uint32_t tag = *input++;
      if (!((tag & 3) == kLiteral ? DecodeLiteral(tag) : DecodeCopy(tag)) || input > input_end) return false;
    }
  }
};

}  // namespace

bool SnappyDecompress(ByteSpan source, std::span<uint8_t> target) {
  ByteCursor cursor(source);
  if (cursor.ReadVarint() != target.size()) return false;
  Decoder decoder{cursor.position(), source.data() + source.size(), target.data(), target.data(),
                  target.data() + target.size()};
  return decoder.Decode();
}

}  // namespace stoker
