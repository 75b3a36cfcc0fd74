// Thrift's binary protocol, without a schema: the gateway reads a few fields by number and forwards the bytes.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/config.h"

namespace stoker::thrift {

enum class Type : uint8_t {
  kStop = 0,
  kBool = 2,
  kByte = 3,
  kDouble = 4,
  kI16 = 6,
  kI32 = 8,
  kI64 = 10,
  kString = 11,
  kStruct = 12,
  kMap = 13,
  kSet = 14,
  kList = 15,
};

struct Value {
  int16_t field = 0;
  int64_t number = 0;
  std::string text;
  // A struct's fields, a list's elements, or a map's keys and values in turn.
  std::vector<Value> items;

  // An empty value if there is no such field.
  const Value& operator[](int16_t wanted) const;
};

struct Call {
  std::string method;
  int32_t sequence = 0;
  Value arguments;
  // The whole message.
  std::string bytes;
};

// Gives exactly that many bytes, or throws.
using Source = std::function<std::string(size_t)>;

// Each throws BrokenConnection at what is not a call, or is beyond the limits.
Call ReadCall(const Source& source, size_t max_bytes);
Call ParseCall(std::string_view bytes);

// Writes a struct.
class Fields {
 public:
  Fields& Add(int16_t field, int32_t number);
  Fields& Add(int16_t field, std::string_view text);
  Fields& Add(int16_t field, const Fields& nested);
  Fields& Add(int16_t field, const Settings& map);

  std::string Finish() const { return bytes_ + static_cast<char>(Type::kStop); }

 private:
  Fields& Put(Type type, int16_t field, std::string_view value);

  std::string bytes_;
};

enum class Fault : uint8_t { kUnknownMethod = 1, kInternalError = 6 };

std::string Reply(const Call& call, const Fields& result);
std::string Exception(const Call& call, Fault fault, std::string_view message);

}  // namespace stoker::thrift
