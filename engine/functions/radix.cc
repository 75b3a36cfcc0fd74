// Numbers and bytes as digits in other bases.

#include <charconv>

#include "core/nested_view.h"
#include "functions/builtins.h"
#include "functions/hex_digits.h"

namespace stoker {
namespace {

using enum TypeKind;

constexpr int32_t kLargestBase = 36;

// The largest base for a byte that is no digit.
constexpr std::array<uint8_t, 256> kDigitValues = [] {
  std::array<uint8_t, 256> values{};
  values.fill(kLargestBase);
  for (uint8_t digit = 0; digit < 10; ++digit) values['0' + digit] = digit;
  for (uint8_t letter = 0; letter < 26; ++letter) values['a' + letter] = values['A' + letter] = 10 + letter;
  return values;
}();

int32_t DigitValue(char digit) { return kDigitValues[static_cast<uint8_t>(digit)]; }

StringView FormatInBase(StringArena& arena, uint64_t value, int32_t base, bool has_minus = false) {
  std::array<char, 65> text{'-'};
  char* end = std::to_chars(text.data() + (has_minus ? 1 : 0), text.data() + text.size(), value, base).ptr;
  if (base > 10) {
    for (char& digit : std::span(text.data(), end)) digit = digit >= 'a' ? digit - 'a' + 'A' : digit;
  }
  return arena.Copy(std::string_view(text.data(), end));
}

StringView HexOfBytes(StringArena& arena, const StringView& bytes) {
  const size_t size = size_t{2} * bytes.size();
  char* text = arena.Allocate(static_cast<int64_t>(size));
  WriteHex({BytesOf(bytes), bytes.size()}, kUpperHexDigits, text);
  return {text, size};
}

// An odd number of digits is read as if a zero stood before them.
std::optional<StringView> ParseHex(StringArena& arena, std::string_view text) {
  const size_t size = (text.size() + 1) / 2;
  char* bytes = arena.Allocate(static_cast<int64_t>(size));
  const size_t missing = text.size() % 2;
  for (size_t i = 0; i < size; ++i) {
    const int32_t high = i < missing ? 0 : DigitValue(text[2 * i - missing]);
    const int32_t low = DigitValue(text[2 * i + 1 - missing]);
    if ((high | low) >= 16) return std::nullopt;
    bytes[i] = static_cast<char>(high << 4 | low);
  }
  return StringView(bytes, size);
}

std::optional<Function> ResolveUnhex(const Signature& signature) {
  if (!signature.Takes({kString})) return std::nullopt;
  const auto unhex = [raises = signature.is_ansi()](StringArena& arena, const StringView& text) -> Outcome<StringView> {
    if (const std::optional<StringView> bytes = ParseHex(arena, text.view())) return *bytes;
    if (raises) return kAskSpark;
    return std::nullopt;
  };
  return Function{RowKernel<StringView, StringView>(unhex), signature.is_ansi()};
}

// Up to the first byte that is no digit. Empty if the number needs more than 64 bits.
std::optional<uint64_t> ParseLeadingDigits(std::string_view text, int32_t base) {
  uint64_t value = 0;
  if (std::from_chars(text.begin(), text.end(), value, base).ec == std::errc::result_out_of_range) return std::nullopt;
  return value;
}

// The result is unsigned, unless the base to convert to is negative.
Outcome<StringView> Convert(StringArena& arena, std::string_view text, int32_t from, int32_t to, bool raises) {
  const auto is_base = [](int64_t base) { return base >= 2 && base <= kLargestBase; };
  const size_t start = text.find_first_not_of(' ');
  if (!is_base(from) || !is_base(std::abs(int64_t{to})) || start == std::string_view::npos) return std::nullopt;
  const bool has_minus = text[start] == '-';
  const std::optional<uint64_t> parsed = ParseLeadingDigits(text.substr(start + (has_minus ? 1 : 0)), from);
  if (!parsed && raises) return kAskSpark;
  constexpr uint64_t kAllOnes = ~uint64_t{0};
  const uint64_t value = parsed.value_or(kAllOnes);
  const bool has_top_bit = static_cast<int64_t>(value) < 0;
  if (to < 0) return FormatInBase(arena, has_top_bit ? -value : value, -to, has_minus || has_top_bit);
  if (has_minus) return FormatInBase(arena, has_top_bit ? kAllOnes : -value, to);
  return FormatInBase(arena, value, to);
}

std::optional<Function> ResolveConv(const Signature& signature) {
  if (!signature.Takes({kString, kInt, kInt})) return std::nullopt;
  const auto convert = [raises = signature.is_ansi()](StringArena& arena, const StringView& text, int32_t from,
                                                      int32_t to) {
    return Convert(arena, text.view(), from, to, raises);
  };
  return Function{RowKernel<StringView, StringView, int32_t, int32_t>(convert), signature.is_ansi()};
}

Kernel LongInBase(int32_t base) {
  return RowKernel<StringView, int64_t>(
      [=](StringArena& arena, int64_t value) { return FormatInBase(arena, static_cast<uint64_t>(value), base); });
}

}  // namespace

void AddRadix(FunctionRegistry& registry) {
  registry.Add("Bin", {kLong}, LongInBase(2));
  registry.Add("Hex", {kLong}, LongInBase(16));
  registry.Add("Hex", {kString}, RowKernel<StringView, StringView>(HexOfBytes));
  registry.Add("Hex", {kBinary}, RowKernel<StringView, StringView>(HexOfBytes));
  registry.Add("Unhex", ResolveUnhex);
  registry.Add("Conv", ResolveConv);
}

}  // namespace stoker
