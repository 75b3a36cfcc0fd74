#pragma once

#include "expr/function.h"
#include "functions/column_builder.h"
#include "text/datetime_format.h"

// What the functions that read and write JSON and CSV have in common. Their options come from RecordShapes.scala.

namespace stoker {

// A type with the names of its fields.
struct NamedType {
  Type type;
  std::string name;
  std::vector<NamedType> children;
};

// The options "field0", "field1" and so on name the fields in the order in which the type is written.
NamedType WithFieldNames(Type type, const Signature& signature);

// Whether the type has only booleans, numbers, strings, binaries, dates and timestamps.
bool HasPlainLeaves(Type type);

constexpr bool IsDatetime(Type type) {
  return type.kind == TypeKind::kDate || type.kind == TypeKind::kTimestamp || type.kind == TypeKind::kTimestampNtz;
}

// A mismatch is what Spark surely fails to convert. Only a converted value has been appended.
enum class Conversion : uint8_t { kDone, kMismatch, kOdd };

Conversion ConvertInteger(int64_t value, ColumnBuilder& column);
Conversion ConvertDecimal(std::string_view text, ColumnBuilder& column);

// Empty if a pattern or the zone is not covered.
class DatetimeReading {
 public:
  static std::optional<DatetimeReading> From(const Signature& signature);

  Conversion Convert(std::string_view text, ColumnBuilder& column) const;

 private:
  ParsedDatetime Parse(std::string_view text, TypeKind kind) const;

  const TimeZone* zone_ = nullptr;
  std::map<TypeKind, DatetimeParser> parsers_;
};

// Prints booleans and numbers as Java's toString does, and dates and timestamps by the call's patterns.
class ScalarPrinting {
 public:
  static std::optional<ScalarPrinting> From(const Signature& signature);

  // `container` is a StructView or an ArrayView. False for a number that only Java can print.
  template <typename View>
  bool Print(const View& container, int32_t index, Type type, std::string& out) const {
    return VisitStorage(type.widest_storage(), [&]<typename T>() {
      if constexpr (kIsString<T>) {
        return false;
      } else if constexpr (std::is_floating_point_v<T>) {
        return PrintFloating(container.template Get<T>(index), out);
      } else {
        PrintExact(container.template Get<T>(index), type, out);
        return true;
      }
    });
  }

 private:
  static bool PrintFloating(float value, std::string& out);
  static bool PrintFloating(double value, std::string& out);
  void PrintExact(Int128 value, Type type, std::string& out) const;
  void PrintDatetime(int64_t value, TypeKind kind, std::string& out) const;

  const TimeZone* zone_ = nullptr;
  std::map<TypeKind, DatetimePrinter> printers_;
};

}  // namespace stoker
