#pragma once

#include <array>
#include <optional>

#include "io/codec.h"
#include "io/protobuf.h"
#include "stoker/orc.upb.h"
#include "text/time_zone.h"

// The constants of the format.

namespace stoker::orc {

// NOLINTBEGIN(performance-enum-size): a file may hold any 32-bit value.
enum class Kind : int32_t {
  kBoolean,
  kByte,
  kShort,
  kInt,
  kLong,
  kFloat,
  kDouble,
  kString,
  kBinary,
  kTimestamp,
  kList,
  kMap,
  kStruct,
  kUnion,
  kDecimal,
  kDate,
  kVarchar,
  kChar,
  kInstant,
};

enum class StreamKind : int32_t {
  kPresent = 0,
  kData = 1,
  kLength = 2,
  kDictionary = 3,
  kSecondary = 5,
  kRowIndex = 6,
  kBloom = 7,
  kBloomUtf8 = 8,
};

enum class ColumnEncoding : int32_t { kDirect, kDictionary, kDirectV2, kDictionaryV2 };
// NOLINTEND(performance-enum-size)

// The two high bits of a run's first byte, in the second version of the integer encoding.
enum class RunKind : uint8_t { kRepeat, kDirect, kPatched, kDelta };

constexpr std::string_view kMagic = "ORC";
constexpr std::string_view kUtc = "UTC";
constexpr int32_t kJulianCalendar = 1;
constexpr int32_t kProlepticCalendar = 2;
constexpr int64_t kChunkHeaderBytes = 3;
constexpr int64_t kLargestBlock = (1 << 23) - 1;
constexpr int32_t kLongestRun = 512;

// By the number in the postscript, which is 0 for none.
constexpr std::array<std::optional<Codec>, 6> kCodecs = {std::nullopt, Codec::kDeflate, Codec::kSnappy,
                                                         Codec::kLzo,  Codec::kLz4Raw,  Codec::kZstd};

// By their 5-bit codes.
constexpr std::array<uint8_t, 32> kWidths = {1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
                                             17, 18, 19, 20, 21, 22, 23, 24, 26, 28, 30, 32, 40, 48, 56, 64};

// Of the least width that holds so many bits.
inline int32_t WidthCode(int32_t bits) {
  return static_cast<int32_t>(std::ranges::lower_bound(kWidths, bits) - kWidths.begin());
}

// Timestamps count seconds from the start of 2015 in the writer's zone.
inline int64_t BaseSecond(const TimeZone& zone) { return zone.StartOfDay(FromCivil({2015, 1, 1})) / kMicrosPerSecond; }

inline Kind KindOf(const orc_Type* type) { return Kind{orc_Type_kind(type)}; }

}  // namespace stoker::orc
