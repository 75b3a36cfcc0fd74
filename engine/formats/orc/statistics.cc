#include "formats/orc/statistics.h"

#include <cmath>
#include <limits>

#include "core/copy.h"
#include "core/decimal.h"
#include "formats/time_rules.h"
#include "text/numbers.h"

namespace stoker::orc {
namespace {

// The writer versions that first got something right.
constexpr int32_t kComparesStringsAsBytes = 1;
constexpr int32_t kHashesStringsAsUtf8 = 3;
constexpr int32_t kHasLocalTimeBounds = 6;
// And the one whose Java writer got the bounds of short decimals wrong.
constexpr int32_t kMisboundsDecimals = 6;

using Bounds = std::pair<VectorPtr, VectorPtr>;

Bounds IntegerBounds(MemoryPool& pool, Type type, int64_t min, int64_t max) {
  return VisitInteger(type.storage(), [&]<typename T>() -> Bounds {
    if (!std::in_range<T>(min) || !std::in_range<T>(max)) return {};
    return {SingleValue(pool, type, static_cast<T>(min)), SingleValue(pool, type, static_cast<T>(max))};
  });
}

Bounds FromIntegers(MemoryPool& pool, Type type, const orc_Integers* stored) {
  if (stored == nullptr || !orc_Integers_has_min(stored) || !orc_Integers_has_max(stored)) return {};
  if (type.kind == TypeKind::kDate && orc_Integers_min(stored) < kFirstCommonDay) return {};
  return IntegerBounds(pool, type, orc_Integers_min(stored), orc_Integers_max(stored));
}

// A NaN, which in Spark is the greatest value, shows in the sum.
Bounds FromDoubles(MemoryPool& pool, Type type, const orc_Doubles* stored) {
  if (stored == nullptr || !orc_Doubles_has_min(stored) || std::isnan(orc_Doubles_min(stored))) return {};
  const bool lacks_nan =
      orc_Doubles_has_max(stored) && orc_Doubles_has_sum(stored) && std::isfinite(orc_Doubles_sum(stored));
  const double min = orc_Doubles_min(stored);
  const double max = lacks_nan ? orc_Doubles_max(stored) : std::numeric_limits<double>::quiet_NaN();
  if (type.kind == TypeKind::kDouble) return {SingleValue(pool, type, min), SingleValue(pool, type, max)};
  return {SingleValue(pool, type, static_cast<float>(min)), SingleValue(pool, type, static_cast<float>(max))};
}

VectorPtr DecimalBound(MemoryPool& pool, Type type, std::string_view text) {
  std::optional<ScaledDecimal> decimal = ParseDecimal(text);
  if (!decimal || !Rescale(decimal->unscaled, decimal->scale, type.scale)) return nullptr;
  if (!FitsPrecision(decimal->unscaled, type.precision)) return nullptr;
  return NarrowIfPossible(pool, SingleValue(pool, type, decimal->unscaled));
}

Bounds FromTexts(MemoryPool& pool, Type type, const orc_Texts* stored) {
  if (stored == nullptr || !orc_Texts_has_min(stored) || !orc_Texts_has_max(stored)) return {};
  const std::string_view min = View(orc_Texts_min(stored));
  const std::string_view max = View(orc_Texts_max(stored));
  if (type.is_decimal()) return {DecimalBound(pool, type, min), DecimalBound(pool, type, max)};
  // The Java writer puts this character in the place of bytes that are not UTF-8.
  constexpr std::string_view kReplacement = "\xEF\xBF\xBD";
  if (min.find(kReplacement) != std::string_view::npos || max.find(kReplacement) != std::string_view::npos) return {};
  return {SingleValue(pool, type, StringView(min)), SingleValue(pool, type, StringView(max))};
}

// The bounds are local times, so they widen by what the zone's offset changes nearby, and by the rounding.
Bounds FromTimestamps(MemoryPool& pool, Type type, const orc_Timestamps* stored, const TimeZone* zone) {
  if (stored == nullptr || zone == nullptr || !orc_Timestamps_has_min(stored) || !orc_Timestamps_has_max(stored))
    return {};
  const auto instants = [&](int64_t millis) {
    const int64_t local = millis * kMicrosPerMilli;
    const int64_t before = local - zone->OffsetAt(local - 2 * kMicrosPerDay) * kMicrosPerSecond;
    const int64_t after = local - zone->OffsetAt(local + 2 * kMicrosPerDay) * kMicrosPerSecond;
    return std::pair(std::min(before, after) - 2 * kMicrosPerSecond, std::max(before, after) + 2 * kMicrosPerSecond);
  };
  const int64_t min = orc_Timestamps_min(stored);
  const int64_t max = orc_Timestamps_max(stored);
  if (min < 0 || min > max || max > kMaxOrdinaryMicros / kMicrosPerMilli) return {};
  return IntegerBounds(pool, type, instants(min).first, instants(max).second);
}

Bounds BoundsOf(const FileTail& tail, const Field& field, const orc_Statistics* stored, HostCalendar* calendar) {
  MemoryPool& pool = tail.file().pool();
  switch (KindOf(tail.type(*field.column))) {
    case Kind::kByte:
    case Kind::kShort:
    case Kind::kInt:
    case Kind::kLong:
      return FromIntegers(pool, field.type, orc_Statistics_integers(stored));
    case Kind::kDate:
      return FromIntegers(pool, field.type, orc_Statistics_dates(stored));
    case Kind::kFloat:
    case Kind::kDouble:
      return FromDoubles(pool, field.type, orc_Statistics_doubles(stored));
    case Kind::kString:
    case Kind::kVarchar:
      if (tail.writer_version() < kComparesStringsAsBytes) return {};
      return FromTexts(pool, field.type, orc_Statistics_strings(stored));
    case Kind::kDecimal:
      if (tail.is_from_java() && tail.writer_version() == kMisboundsDecimals) return {};
      return FromTexts(pool, field.type, orc_Statistics_decimals(stored));
    case Kind::kTimestamp:
    case Kind::kInstant:
      if (tail.writer_version() < kHasLocalTimeBounds) return {};
      return FromTimestamps(pool, field.type, orc_Statistics_timestamps(stored),
                            field.is_as_stored ? &TimeZone::Utc() : TimeZone::Find(calendar->DefaultZone()));
    default:
      return {};
  }
}

// Thomas Wang's mix, with Java's signed shifts.
uint64_t HashOfInteger(uint64_t key) {
  const auto fold = [](uint64_t value, int32_t shift) { return value ^ static_cast<int64_t>(value) >> shift; };
  return fold(fold(fold((key << 21) - key - 1, 24) * 265, 14) * 21, 28) * ((uint64_t{1} << 31) + 1);
}

// One lane of Murmur3's 128-bit form.
uint64_t HashOfText(std::string_view text) {
  const auto mix = [](uint64_t word) { return std::rotl(word * 0x87C37B91114253D5, 31) * 0x4CF5AD432745937F; };
  uint64_t hash = 104'729;
  size_t done = 0;
  for (; done + 8 <= text.size(); done += 8)
    hash = std::rotl(hash ^ mix(Load<uint64_t>(&text[done])), 27) * 5 + 0x52DCE729;
  uint64_t tail = 0;
  text.copy(reinterpret_cast<char*>(&tail), 8, done);
  hash ^= mix(tail) ^ text.size();
  hash = (hash ^ hash >> 33) * 0xFF51AFD7ED558CCD;
  hash = (hash ^ hash >> 33) * 0xC4CEB9FE1A85EC53;
  return hash ^ hash >> 33;
}

bool MayContain(const orc_Bloom* filter, uint64_t hash) {
  const std::span<const uint64_t> words = Items(orc_Bloom_words, filter);
  const std::string_view bytes =
      words.empty() ? View(orc_Bloom_bits(filter))
                    : std::string_view(reinterpret_cast<const char*>(words.data()), words.size_bytes());
  for (uint32_t i = 1; i <= static_cast<uint32_t>(std::clamp(orc_Bloom_hashes(filter), 0, 64)) && !bytes.empty(); ++i) {
    const auto combined = static_cast<int32_t>(static_cast<uint32_t>(hash) + i * static_cast<uint32_t>(hash >> 32));
    const size_t bit = (combined < 0 ? ~combined : combined) % (8 * bytes.size());
    if ((bytes[bit / 8] >> (bit % 8) & 1) == 0) return false;
  }
  return true;
}

}  // namespace

ColumnStatistics StatisticsOf(const FileTail& tail, const Field& field, const orc_Statistics* stored,
                              HostCalendar* calendar) {
  if (stored == nullptr || !orc_Statistics_has_values(stored)) return {};
  ColumnStatistics statistics;
  statistics.may_have_nulls = !orc_Statistics_has_has_null(stored) || orc_Statistics_has_null(stored);
  // With no values and no nulls, the writer has not counted.
  if (orc_Statistics_values(stored) == 0) return {.may_have_values = !orc_Statistics_has_null(stored)};
  const auto [min, max] = BoundsOf(tail, field, stored, calendar);
  if (min == nullptr || max == nullptr) return statistics;
  statistics.min = min;
  statistics.max = max;
  return statistics;
}

std::function<bool(const VectorPtr&)> MembershipTest(Stripe& stripe, const Field& field, size_t group) {
  const int32_t column = *field.column;
  const StreamKind kind = stripe.Has(column, StreamKind::kBloomUtf8) ? StreamKind::kBloomUtf8 : StreamKind::kBloom;
  const bool is_text = field.type.kind == TypeKind::kString && KindOf(stripe.tail().type(column)) != Kind::kChar &&
                       stripe.tail().writer_version() >= kHashesStringsAsUtf8;
  // Some releases of the C++ writer hash integers otherwise.
  const bool is_integer = field.type.is_integral() && stripe.tail().is_from_java();
  if (!stripe.Has(column, kind) || orc_Encoding_bloom_encoding(stripe.EncodingOf(column)) > 1 ||
      !(is_text || is_integer)) {
    return nullptr;
  }
  return [=, &stripe](const VectorPtr& value) {
    const auto filters = stripe.BloomFiltersOf(column, kind);
    if (group >= filters.size()) return true;
    if (is_integer) return MayContain(filters[group], HashOfInteger(IntegerOf(*value)));
    const StringView text = value->reader<StringView>()[0];
    return MayContain(filters[group], HashOfText(text.view()));
  };
}

}  // namespace stoker::orc
