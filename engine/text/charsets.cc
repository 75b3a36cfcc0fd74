#include "text/charsets.h"

#include <array>

#include "text/ascii_classes.h"
#include "text/utf8.h"

namespace stoker {
namespace {

constexpr char32_t kByteOrderMark = 0xFEFF;
constexpr char32_t kSwappedByteOrderMark = 0xFFFE;
constexpr char32_t kReplacementCharacter = 0xFFFD;

// How a charset other than UTF-8 lays out its code units.
struct Units {
  size_t bytes;
  char32_t last_character;
  bool is_little_endian = false;

  size_t ShiftOf(size_t byte) const { return 8 * (is_little_endian ? byte : bytes - 1 - byte); }

  void Append(std::string& target, char32_t unit) const {
    for (size_t i = 0; i < bytes; ++i) target += static_cast<char>(unit >> ShiftOf(i));
  }

  char32_t Pop(std::string_view& source) const {
    char32_t unit = 0;
    for (size_t i = 0; i < bytes; ++i) unit |= char32_t{static_cast<uint8_t>(source[i])} << ShiftOf(i);
    source.remove_prefix(bytes);
    return unit;
  }
};

Units UnitsOf(Charset charset) {
  if (charset == Charset::kAscii) return {1, 0x7F};
  if (charset == Charset::kLatin1) return {1, 0xFF};
  return {charset == Charset::kUtf32 ? 4U : 2U, kLastCharacter, charset == Charset::kUtf16LittleEndian};
}

// How many of the first bytes, at least one, could be the start of one character.
size_t WellFormedPrefix(std::string_view bytes) {
  const auto first = static_cast<uint8_t>(bytes[0]);
  if (first < 0xC2 || first > 0xF4) return 1;
  const size_t length = CharacterBytes(bytes[0]);
  // The second byte decides whether the character is overlong, a surrogate or too large.
  const std::array<char, 4> completed = {bytes[0], bytes.size() > 1 ? bytes[1] : '\0', '\x80', '\x80'};
  if (!IsValidUtf8({completed.data(), length})) return 1;
  size_t count = 2;
  while (count < std::min(length, bytes.size()) && IsContinuationByte(bytes[count])) ++count;
  return count;
}

}  // namespace

std::optional<Charset> CharsetNamed(std::string_view name) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"utf-8", "us-ascii", "iso-8859-1", "utf-16", "utf-16be", "utf-16le", "utf-32"});
  for (size_t i = 0; i < kNames.size(); ++i) {
    if (std::ranges::equal(name, kNames[i], {}, ascii::ToLower)) return static_cast<Charset>(i);
  }
  return std::nullopt;
}

bool AppendEncoded(std::string& target, std::string_view text, Charset charset) {
  if (!IsValidUtf8(text)) return false;
  if (charset == Charset::kUtf8) {
    target += text;
    return true;
  }
  const Units units = UnitsOf(charset);
  if (charset == Charset::kUtf16 && !text.empty()) units.Append(target, kByteOrderMark);
  while (!text.empty()) {
    const char32_t character = PopCharacter(text);
    if (character > units.last_character) return false;
    if (units.bytes == 2 && character >= kFirstSupplementary) {
      units.Append(target, 0xD800 | (character - kFirstSupplementary) >> 10);
      units.Append(target, 0xDC00 | (character & 0x3FF));
    } else {
      units.Append(target, character);
    }
  }
  return true;
}

bool AppendDecoded(std::string& target, std::string_view bytes, Charset charset) {
  if (charset == Charset::kUtf8) return AppendEncoded(target, bytes, charset);
  Units units = UnitsOf(charset);
  if (bytes.size() % units.bytes != 0) return false;
  if (charset == Charset::kUtf16 && (bytes.starts_with("\xFE\xFF") || bytes.starts_with("\xFF\xFE"))) {
    units.is_little_endian = units.Pop(bytes) == kSwappedByteOrderMark;
  }
  while (!bytes.empty()) {
    char32_t character = units.Pop(bytes);
    if (units.bytes == 2 && IsSurrogate(character) && !bytes.empty()) {
      const char32_t low = units.Pop(bytes);
      if (IsSurrogatePair(character, low)) character = JoinSurrogates(character, low);
    }
    const bool is_mark = character == kByteOrderMark || character == kSwappedByteOrderMark;
    if (is_mark || IsSurrogate(character) || character > units.last_character) return false;
    AppendCharacter(target, character);
  }
  return true;
}

void AppendValidUtf8(std::string& target, std::string_view bytes) {
  while (!bytes.empty()) {
    const std::string_view piece = bytes.substr(0, WellFormedPrefix(bytes));
    if (IsValidUtf8(piece)) {
      target += piece;
    } else {
      AppendCharacter(target, kReplacementCharacter);
    }
    bytes.remove_prefix(piece.size());
  }
}

}  // namespace stoker
