#pragma once

#include <array>
#include <compare>
#include <type_traits>
#include <vector>

#include "core/error.h"
#include "core/string_view.h"

namespace stoker {

enum class TypeKind : uint8_t {
  kBoolean,
  kByte,
  kShort,
  kInt,
  kLong,
  kFloat,
  kDouble,
  kDecimal,
  kDate,
  kTimestamp,
  kTimestampNtz,
  kString,
  kBinary,
  kYearMonthInterval,  // Months.
  kDayTimeInterval,    // Microseconds.
  kTime,               // Nanoseconds since midnight.
  kNull,
  kCalendarInterval,  // 16 bytes: months and days in 32 bits each, and microseconds.
  kOpaque,            // Bytes that only Spark can interpret: a variant, a collated string.
  kArray,
  kMap,
  kStruct,
};

// How a vector holds its values. A boolean is an int8 that is 0 or 1.
enum class Storage : uint8_t { kInt8, kInt16, kInt32, kInt64, kInt128, kFloat, kDouble, kString };

constexpr int32_t kMaxNarrowPrecision = 18;
constexpr int32_t kMaxPrecision = 38;

struct Type;
using Schema = std::vector<Type>;

// Names and nullability are no part of a type.
struct Type {
  TypeKind kind;
  // For a year-month or day-time interval, these two are Spark's start and end field.
  uint8_t precision = 0;
  uint8_t scale = 0;
  // The process keeps each distinct list once, so that a type is copied and compared as plain bytes.
  const Schema* child_types = nullptr;

  constexpr Type(TypeKind kind) : kind(kind) {}  // NOLINT(google-explicit-constructor)

  static constexpr Type Decimal(int32_t precision, int32_t scale) {
    Type type(TypeKind::kDecimal);
    type.precision = static_cast<uint8_t>(precision);
    type.scale = static_cast<uint8_t>(scale);
    return type;
  }

  static Type Nested(TypeKind kind, Schema children);
  static Type ArrayOf(Type element) { return Nested(TypeKind::kArray, {element}); }
  static Type MapOf(Type key, Type value) { return Nested(TypeKind::kMap, {key, value}); }
  static Type StructOf(Schema fields) { return Nested(TypeKind::kStruct, std::move(fields)); }

  std::strong_ordering operator<=>(const Type&) const = default;

  // The element; the key and the value; or the fields.
  const Schema& children() const { return *child_types; }
  Type child(size_t index) const { return children()[index]; }

  bool is_nested() const { return kind >= TypeKind::kArray; }
  bool is_string_or_binary() const { return kind == TypeKind::kString || kind == TypeKind::kBinary; }

  bool is_integral() const { return kind >= TypeKind::kByte && kind <= TypeKind::kLong; }
  bool is_floating() const { return kind == TypeKind::kFloat || kind == TypeKind::kDouble; }
  bool is_decimal() const { return kind == TypeKind::kDecimal; }

  // Such a decimal is still held in 64 bits by every vector whose values fit.
  bool may_be_wide() const { return precision > kMaxNarrowPrecision; }

  Storage storage() const {
    switch (kind) {
      case TypeKind::kBoolean:
      case TypeKind::kByte:
      case TypeKind::kNull:
        return Storage::kInt8;
      case TypeKind::kShort:
        return Storage::kInt16;
      case TypeKind::kInt:
      case TypeKind::kDate:
      case TypeKind::kYearMonthInterval:
        return Storage::kInt32;
      case TypeKind::kFloat:
        return Storage::kFloat;
      case TypeKind::kDouble:
        return Storage::kDouble;
      case TypeKind::kString:
      case TypeKind::kBinary:
      case TypeKind::kCalendarInterval:
      case TypeKind::kOpaque:
      case TypeKind::kArray:
      case TypeKind::kMap:
      case TypeKind::kStruct:
        return Storage::kString;
      default:
        return Storage::kInt64;
    }
  }

  Storage widest_storage() const { return may_be_wide() ? Storage::kInt128 : storage(); }
};

constexpr int32_t WidthOf(Storage storage) {
  constexpr std::array<int32_t, 8> kWidths = {1, 2, 4, 8, 16, 4, 8, 16};
  return kWidths[static_cast<size_t>(storage)];
}

constexpr bool IsSmallInteger(Storage storage) { return storage <= Storage::kInt64; }

template <typename T>
constexpr bool kIsString = std::is_same_v<T, StringView>;

template <typename T>
constexpr Storage StorageOf() {
  if constexpr (kIsString<T>) return Storage::kString;
  if constexpr (std::is_floating_point_v<T>) return sizeof(T) == 4 ? Storage::kFloat : Storage::kDouble;
  return static_cast<Storage>(std::countr_zero(sizeof(T)));
}

// Calls `visitor.operator()<T>()` with the C++ type of an integer storage of at most 64 bits.
template <typename Visitor>
decltype(auto) VisitInteger(Storage storage, Visitor&& visitor) {
  switch (storage) {
    case Storage::kInt8:
      return visitor.template operator()<int8_t>();
    case Storage::kInt16:
      return visitor.template operator()<int16_t>();
    case Storage::kInt32:
      return visitor.template operator()<int32_t>();
    case Storage::kInt64:
      return visitor.template operator()<int64_t>();
    default:
      throw InternalError("not an integer storage");
  }
}

template <typename Visitor>
decltype(auto) VisitNumber(Storage storage, Visitor&& visitor) {
  if (storage == Storage::kFloat) return visitor.template operator()<float>();
  if (storage == Storage::kDouble) return visitor.template operator()<double>();
  return VisitInteger(storage, visitor);
}

template <typename Visitor>
decltype(auto) VisitStorage(Storage storage, Visitor&& visitor) {
  if (storage == Storage::kInt128) return visitor.template operator()<Int128>();
  if (storage == Storage::kString) return visitor.template operator()<StringView>();
  return VisitNumber(storage, visitor);
}

template <typename Visitor>
decltype(auto) VisitDecimal(Storage storage, Visitor&& visitor) {
  if (storage == Storage::kInt128) return visitor.template operator()<Int128>();
  return visitor.template operator()<int64_t>();
}

}  // namespace stoker
