// Iceberg's partition transforms. Bucket and truncate have the value first, and a positive literal second.

#include "functions/builtins.h"
#include "functions/decimal_rows.h"
#include "hash/spark_hash.h"
#include "text/calendar.h"

namespace stoker {
namespace {

// Of the shortest big-endian two's complement.
int32_t HashOfUnscaled(Int128 value) {
  std::array<char, sizeof(Int128)> bytes{};
  size_t first = bytes.size();
  do {
    bytes[--first] = static_cast<char>(value);
    value >>= 8;
  } while (value != static_cast<int8_t>(bytes[first]) >> 7);
  return PublishedMurmur3({&bytes[first], bytes.size() - first});
}

template <typename T>
Kernel Bucket(int32_t (*hash)(const T&)) {
  return RowKernel<int32_t, T, int32_t>(
      [=](const T& value, int32_t buckets) { return (hash(value) & INT32_MAX) % buckets; });
}

template <typename T>
int32_t HashOfInteger(const T& value) {
  return Murmur3OfLong(value, 0);
}

int32_t HashOfText(const StringView& text) { return PublishedMurmur3(text.view()); }

VectorPtr BucketOfDecimals(Invocation& call) {
  return VisitDecimal(call.arguments[0]->storage(), [&]<typename T>() {
    return MapRows<int32_t, T, int32_t>(
        call, [](T value, int32_t buckets) { return (HashOfUnscaled(value) & INT32_MAX) % buckets; });
  });
}

// Java's arithmetic wraps around near the least value, and for a width of over half the greatest.
template <typename T>
Outcome<T> Truncate(T value, int32_t width) {
  T truncated = 0;
  if (width > INT32_MAX / 2 || __builtin_sub_overflow(value, FloorModulo(value, width), &truncated)) return kAskSpark;
  return truncated;
}

VectorPtr TruncateDecimals(Invocation& call) {
  return VisitDecimal(call.arguments[0]->storage(), [&]<typename T>() {
    return MapToDecimal<T, int32_t>(call, [&](Int128 value, int32_t width) {
      return FitDecimal(value - (value % width + width) % width, call.result.scale, call.result);
    });
  });
}

int32_t YearsTo(int32_t date) { return ToCivil(date).year - 1970; }
int32_t MonthsTo(int32_t date) { return 12 * YearsTo(date) + ToCivil(date).month - 1; }
int32_t DaysTo(int32_t date) { return date; }

void AddOfTimestamps(FunctionRegistry& registry, const std::string& name,
                     const std::function<int32_t(int64_t)>& units) {
  const auto transform = [=](int64_t micros) -> Outcome<int32_t> {
    // Before 1970, Iceberg counts the last microsecond of a unit's first second toward the unit before.
    if (micros < 0 && FloorModulo(micros, kMicrosPerHour) == kMicrosPerSecond - 1) return kAskSpark;
    return units(micros);
  };
  for (const TypeKind kind : {TypeKind::kTimestamp, TypeKind::kTimestampNtz}) {
    registry.Add(name, {kind}, RowKernel<int32_t, int64_t>(transform));
  }
}

void AddOfDecimals(FunctionRegistry& registry, const std::string& name, const Kernel& kernel) {
  registry.Add(name, [=](const Signature& signature) -> std::optional<Function> {
    if (!signature.Takes({TypeKind::kDecimal, TypeKind::kInt})) return std::nullopt;
    return Function{kernel};
  });
}

}  // namespace

void AddPartitionTransforms(FunctionRegistry& registry) {
  using enum TypeKind;
  for (const TypeKind kind : {kInt, kDate})
    registry.Add("Iceberg.bucket", {kind, kInt}, Bucket(HashOfInteger<int32_t>));
  for (const TypeKind kind : {kLong, kTimestamp, kTimestampNtz}) {
    registry.Add("Iceberg.bucket", {kind, kInt}, Bucket(HashOfInteger<int64_t>));
  }
  for (const TypeKind kind : {kString, kBinary}) registry.Add("Iceberg.bucket", {kind, kInt}, Bucket(HashOfText));
  AddOfDecimals(registry, "Iceberg.bucket", BucketOfDecimals);

  registry.Add("Iceberg.truncate", {kInt, kInt}, RowKernel<int32_t, int32_t, int32_t>(&Truncate<int32_t>));
  registry.Add("Iceberg.truncate", {kLong, kInt}, RowKernel<int64_t, int64_t, int32_t>(&Truncate<int64_t>));
  AddOfDecimals(registry, "Iceberg.truncate", TruncateDecimals);

  for (const auto& [name, units] : {std::pair("Iceberg.years", &YearsTo), std::pair("Iceberg.months", &MonthsTo),
                                    std::pair("Iceberg.days", &DaysTo)}) {
    registry.Add(name, {kDate}, RowKernel<int32_t, int32_t>(units));
    AddOfTimestamps(registry, name, [of_date = units](int64_t micros) { return of_date(DateOf(micros)); });
  }
  AddOfTimestamps(registry, "Iceberg.hours",
                  [](int64_t micros) { return static_cast<int32_t>(FloorDivide(micros, kMicrosPerHour)); });
}

}  // namespace stoker
