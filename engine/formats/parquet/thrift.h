#pragma once

#include <string_view>

#include "io/byte_cursor.h"

namespace stoker::parquet {

// Reads Thrift's compact protocol. Thrift's own library needs a newer C++ runtime than the jar may assume.
class ThriftReader {
 public:
  // A value that is about to be read. If it is not, it is skipped.
  class Value {
   public:
    Value(ThriftReader& reader, uint8_t type) : reader_(reader), type_(type), start_(reader.position()) {}

    bool Boolean() const { return type_ == kTrue; }

    int64_t Integer() const {
      CheckFile(type_ >= kByte && type_ <= kInt64, "a metadata field is not the integer that it should be");
      return type_ == kByte ? reader_.cursor_.Read<int8_t>() : reader_.cursor_.ReadZigZag();
    }

    int32_t Int32() const { return static_cast<int32_t>(Integer()); }

    std::string_view Binary() const {
      CheckFile(type_ == kBinary, "a metadata field is not the string that it should be");
      const ByteSpan bytes = reader_.cursor_.TakeSpan(static_cast<int64_t>(reader_.cursor_.ReadVarint()));
      return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
    }

    // Calls `visit(field_id, value)`.
    template <typename Visitor>
    void Struct(Visitor visit) const {
      CheckFile(type_ == kStruct, "a metadata field is not the structure that it should be");
      int64_t id = 0;
      for (auto header = reader_.cursor_.Read<uint8_t>(); header != 0; header = reader_.cursor_.Read<uint8_t>()) {
        id = header >> 4 == 0 ? static_cast<int16_t>(reader_.cursor_.ReadZigZag()) : id + (header >> 4);
        const Value field(reader_, header & 0x0F);
        visit(id, field);
        field.SkipIfUnread();
      }
    }

    // Calls `visit(value)`.
    template <typename Visitor>
    void List(Visitor visit) const {
      CheckFile(type_ == kList || type_ == kSet, "a metadata field is not the list that it should be");
      const auto header = reader_.cursor_.Read<uint8_t>();
      for (uint64_t size = header >> 4 == 15 ? reader_.cursor_.ReadVarint() : header >> 4; size > 0; --size) {
        const Value element(reader_, ElementType(header & 0x0F));
        visit(element);
        element.SkipIfUnread();
      }
    }

   private:
    static uint8_t ElementType(uint8_t type) { return type <= kFalse ? kByte : type; }
    void SkipIfUnread() const;
    void SkipMap() const;

    ThriftReader& reader_;
    uint8_t type_;
    const uint8_t* start_;
  };

  explicit ThriftReader(ByteSpan bytes) : cursor_(bytes) {}

  Value Root() { return {*this, kStruct}; }
  const uint8_t* position() const { return cursor_.position(); }

 private:
  static constexpr uint8_t kTrue = 1;
  static constexpr uint8_t kFalse = 2;
  static constexpr uint8_t kByte = 3;
  static constexpr uint8_t kInt64 = 6;
  static constexpr uint8_t kDouble = 7;
  static constexpr uint8_t kBinary = 8;
  static constexpr uint8_t kList = 9;
  static constexpr uint8_t kSet = 10;
  static constexpr uint8_t kMap = 11;
  static constexpr uint8_t kStruct = 12;

  ByteCursor cursor_;
  int32_t skip_depth_ = 0;
};

}  // namespace stoker::parquet
