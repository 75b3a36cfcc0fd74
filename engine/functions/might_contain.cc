// Tests values against one of Spark's Bloom filters, in place in its serialized form.

#include <limits>

#include "core/nested_view.h"
#include "functions/builtins.h"
#include "hash/spark_hash.h"

namespace stoker {
namespace {

// The version, the number of hashes, from version 2 on a seed, the number of words, and the words, all big-endian.
class SerializedFilter {
 public:
  static std::optional<SerializedFilter> Read(const StringView& bytes) {
    constexpr int64_t kFieldBytes = 4;
    if (bytes.size() < 4 * kFieldBytes) return std::nullopt;
    const auto field = [&](int64_t index) {
      return static_cast<int32_t>(LoadBigEndian(BytesOf(bytes) + kFieldBytes * index, kFieldBytes));
    };
    SerializedFilter filter;
    filter.version_ = field(0);
    if (filter.version_ != 1 && filter.version_ != 2) return std::nullopt;
    const int64_t fields = filter.version_ == 1 ? 3 : 4;
    const int64_t words = field(fields - 1);
    if (words <= 0 || bytes.size() < kFieldBytes * fields + kWordBytes * words) return std::nullopt;
    filter.hashes_ = field(1);
    filter.seed_ = filter.version_ == 1 ? 0 : field(2);
    filter.bit_count_ = 64 * words;
    filter.words_ = BytesOf(bytes) + kFieldBytes * fields;
    return filter;
  }

  bool MightContain(int64_t value) const {
    const int64_t first = Murmur3OfLong(value, seed_);
    const int64_t step = Murmur3OfLong(value, static_cast<int32_t>(first));
    int64_t sum = version_ == 1 ? first : first * std::numeric_limits<int32_t>::max();
    for (int32_t i = 0; i < hashes_; ++i) {
      sum += step;
      const int64_t hash = version_ == 1 ? static_cast<int32_t>(sum) : sum;
      const uint64_t bit = static_cast<uint64_t>(hash < 0 ? ~hash : hash) % bit_count_;
      if ((words_[(bit / 8) ^ 7] >> (bit % 8) & 1) == 0) return false;
    }
    return true;
  }

 private:
  int32_t version_ = 0;
  int32_t hashes_ = 0;
  int32_t seed_ = 0;
  uint64_t bit_count_ = 0;
  const uint8_t* words_ = nullptr;
};

// Spark's analyzer demands a constant or a subquery as the filter, so the first row's serves for all.
VectorPtr MightContain(Invocation& call) {
  const Reader<StringView> filters = call.arguments[0]->reader<StringView>();
  const std::optional<SerializedFilter> filter = filters.IsNull(0) ? std::nullopt : SerializedFilter::Read(filters[0]);
  return MapRows<int8_t, StringView, int64_t>(call,
                                              [&](const StringView& /*filter*/, int64_t value) -> Outcome<int8_t> {
                                                if (!filter) return kAskSpark;
                                                return int8_t{filter->MightContain(value)};
                                              });
}

}  // namespace

void AddMightContain(FunctionRegistry& registry) {
  registry.Add("BloomFilterMightContain", {TypeKind::kBinary, TypeKind::kLong}, MightContain);
}

}  // namespace stoker
