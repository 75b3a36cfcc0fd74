#include "text/letter_case.h"

#include <algorithm>
#include <array>

#include "text/ascii_classes.h"
#include "text/utf8.h"

namespace stoker {
namespace {

constexpr char32_t kSharpS = 0xDF;
constexpr char32_t kDottedCapitalI = 0x130;
// Its lower case depends on whether it ends a word, which the JVM and ICU decide differently.
constexpr char32_t kCapitalSigma = 0x3A3;

enum class RangeKind : uint8_t { kCaseless, kUpper, kLower, kUpperThenLower };

struct CaseRange {
  char32_t first;
  char32_t last;
  RangeKind kind;
  // Where the same letters start in the other case.
  char32_t other_first = 0;
};

using enum RangeKind;

// Blocks to which new versions of Unicode still add cased letters are left out.
constexpr auto kRanges = std::to_array<CaseRange>({
    // Latin.
    {0x80, 0xB4, kCaseless},
    {0xB5, 0xB5, kLower, 0x39C},
    {0xB6, 0xBF, kCaseless},
    {0xC0, 0xD6, kUpper, 0xE0},
    {0xD7, 0xD7, kCaseless},
    {0xD8, 0xDE, kUpper, 0xF8},
    {0xE0, 0xF6, kLower, 0xC0},
    {0xF7, 0xF7, kCaseless},
    {0xF8, 0xFE, kLower, 0xD8},
    {0xFF, 0xFF, kLower, 0x178},
    {0x100, 0x12F, kUpperThenLower},
    {0x131, 0x131, kLower, 'I'},
    {0x132, 0x137, kUpperThenLower},
    {0x139, 0x148, kUpperThenLower},
    {0x14A, 0x177, kUpperThenLower},
    {0x178, 0x178, kUpper, 0xFF},
    {0x179, 0x17E, kUpperThenLower},
    {0x1A0, 0x1A5, kUpperThenLower},
    {0x1AF, 0x1B0, kUpperThenLower},
    {0x1CD, 0x1DC, kUpperThenLower},
    {0x1DE, 0x1EF, kUpperThenLower},
    {0x1F8, 0x21F, kUpperThenLower},
    // Modifiers and combining marks.
    {0x2B0, 0x344, kCaseless},
    {0x346, 0x36F, kCaseless},
    // Greek.
    {0x386, 0x386, kUpper, 0x3AC},
    {0x388, 0x38A, kUpper, 0x3AD},
    {0x38C, 0x38C, kUpper, 0x3CC},
    {0x38E, 0x38F, kUpper, 0x3CD},
    {0x391, 0x3A1, kUpper, 0x3B1},
    {0x3A3, 0x3AB, kUpper, 0x3C3},
    {0x3AC, 0x3AC, kLower, 0x386},
    {0x3AD, 0x3AF, kLower, 0x388},
    {0x3B1, 0x3C1, kLower, 0x391},
    {0x3C2, 0x3C2, kLower, 0x3A3},
    {0x3C3, 0x3CB, kLower, 0x3A3},
    {0x3CC, 0x3CC, kLower, 0x38C},
    {0x3CD, 0x3CE, kLower, 0x38E},
    // Cyrillic.
    {0x400, 0x40F, kUpper, 0x450},
    {0x410, 0x42F, kUpper, 0x430},
    {0x430, 0x44F, kLower, 0x410},
    {0x450, 0x45F, kLower, 0x400},
    {0x460, 0x481, kUpperThenLower},
    {0x48A, 0x4BF, kUpperThenLower},
    {0x4C1, 0x4CE, kUpperThenLower},
    {0x4D0, 0x52F, kUpperThenLower},
    // Hebrew, Arabic, Ethiopic, and the scripts of South and Southeast Asia.
    {0x590, 0x109F, kCaseless},
    {0x1100, 0x139F, kCaseless},
    {0x1400, 0x1C7F, kCaseless},
    // More Latin, as in Vietnamese.
    {0x1E00, 0x1E95, kUpperThenLower},
    {0x1EA0, 0x1EFF, kUpperThenLower},
    // Punctuation and symbols. Roman numerals and circled letters have case.
    {0x2000, 0x2101, kCaseless},
    {0x2103, 0x2106, kCaseless},
    {0x2116, 0x2118, kCaseless},
    {0x211E, 0x2123, kCaseless},
    {0x2150, 0x215F, kCaseless},
    {0x2160, 0x216F, kUpper, 0x2170},
    {0x2170, 0x217F, kLower, 0x2160},
    {0x2185, 0x24B5, kCaseless},
    {0x24B6, 0x24CF, kUpper, 0x24D0},
    {0x24D0, 0x24E9, kLower, 0x24B6},
    {0x24EA, 0x2BFF, kCaseless},
    // Chinese, Japanese and Korean, private use, and the full-width forms.
    {0x2E00, 0xA61F, kCaseless},
    {0xAC00, 0xFAFF, kCaseless},
    {0xFB1D, 0xFF20, kCaseless},
    {0xFF21, 0xFF3A, kUpper, 0xFF41},
    {0xFF3B, 0xFF40, kCaseless},
    {0xFF41, 0xFF5A, kLower, 0xFF21},
    {0xFF5B, 0xFFFF, kCaseless},
    // Mathematical letters, which have no mappings; emoji and the rare ideographs.
    {0x1D000, 0x1D7FF, kCaseless},
    {0x1F000, kLastCharacter, kCaseless},
});
static_assert(std::ranges::is_sorted(kRanges, {}, &CaseRange::last));

struct Cases {
  char32_t upper;
  char32_t lower;
};

// For a character beyond ASCII.
std::optional<Cases> CasesOf(char32_t character) {
  const CaseRange& range = *std::ranges::lower_bound(kRanges, character, {}, &CaseRange::last);
  if (character < range.first) return std::nullopt;
  const char32_t offset = character - range.first;
  switch (range.kind) {
    case kUpper:
      return Cases{character, range.other_first + offset};
    case kLower:
      return Cases{range.other_first + offset, character};
    case kUpperThenLower:
      return Cases{character - offset % 2, character - offset % 2 + 1};
    default:
      return Cases{character, character};
  }
}

// These two take one character off the text.
bool AppendInUpperCase(std::string& target, std::string_view& text) {
  const char32_t character = PopCharacter(text);
  if (character < 0x80) {
    target += ascii::ToUpper(static_cast<char>(character));
  } else if (const std::optional<Cases> cases = CasesOf(character)) {
    AppendCharacter(target, cases->upper);
  } else if (character == kSharpS || character == kDottedCapitalI) {
    target += character == kSharpS ? "SS" : "\u0130";
  } else {
    return false;
  }
  return true;
}

bool AppendInLowerCase(std::string& target, std::string_view& text) {
  const char32_t character = PopCharacter(text);
  if (character < 0x80) {
    target += ascii::ToLower(static_cast<char>(character));
  } else if (const std::optional<Cases> cases = CasesOf(character)) {
    AppendCharacter(target, cases->lower);
  } else if (character == kSharpS || character == kDottedCapitalI) {
    target += character == kSharpS ? "\u00DF" : "i\u0307";
  } else {
    return false;
  }
  return character != kCapitalSigma;
}

}  // namespace

bool AppendUpperCase(std::string& target, std::string_view text) {
  while (!text.empty()) {
    if (!AppendInUpperCase(target, text)) return false;
  }
  return true;
}

bool AppendLowerCase(std::string& target, std::string_view text) {
  while (!text.empty()) {
    if (!AppendInLowerCase(target, text)) return false;
  }
  return true;
}

bool AppendTitleCase(std::string& target, std::string_view text) {
  for (bool starts_word = true; !text.empty(); starts_word = target.back() == ' ') {
    if (starts_word && (text.starts_with("\u00DF") || text.starts_with("\u0130"))) return false;
    if (!(starts_word ? AppendInUpperCase(target, text) : AppendInLowerCase(target, text))) return false;
  }
  return true;
}

bool HasOwnCaseRules(std::string_view language) {
  return language == "az" || language == "el" || language == "hy" || language == "lt" || language == "tr";
}

std::optional<CharacterCategory> CategoryOf(char32_t character) {
  const auto is_digit_from = [&](char32_t zero) { return character >= zero && character < zero + 10; };
  if (ascii::IsUpper(character) || character == kDottedCapitalI) return CharacterCategory::kUpper;
  if (ascii::IsLower(character) || character == kSharpS) return CharacterCategory::kLower;
  if (is_digit_from('0') || is_digit_from(0x660) || is_digit_from(0x6F0) || is_digit_from(0xFF10)) {
    return CharacterCategory::kDigit;
  }
  if (character < 0x80) return CharacterCategory::kOther;
  const std::optional<Cases> cases = CasesOf(character);
  const bool is_in_script_with_own_digits = character >= 0x7C0 && character <= 0x1C7F;
  if (!cases || is_in_script_with_own_digits) return std::nullopt;
  const bool is_symbol = character >= 0x2000 && character <= 0x2BFF;
  if (is_symbol || cases->upper == cases->lower) return CharacterCategory::kOther;
  return character == cases->upper ? CharacterCategory::kUpper : CharacterCategory::kLower;
}

}  // namespace stoker
