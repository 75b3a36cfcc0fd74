#include "wire/thrift.h"

#include <format>

#include "base/bytes.h"
#include "base/errors.h"

namespace stoker::thrift {
namespace {

constexpr uint32_t kCall = 0x80010001;
constexpr uint32_t kReply = 0x80010002;
constexpr uint32_t kException = 0x80010003;

// No request of the protocol comes near these.
constexpr int kDeepest = 16;
constexpr size_t kMostValues = 10000;
constexpr size_t kLongestMethod = 100;

class Reader {
 public:
  Reader(const Source& source, size_t max_bytes) : source_(source), max_bytes_(max_bytes) {}

  Call Read() {
    if (Number(4) != kCall) throw BrokenConnection("it does not speak Thrift's binary protocol");
    const size_t length = Number(4);
    if (length > kLongestMethod) throw BrokenConnection("a method's name is too long");
    Call call{.method = Take(length)};
    call.sequence = Number(4);
    call.arguments = ReadValue(Type::kStruct, 0);
    call.bytes = std::move(bytes_);
    return call;
  }

 private:
  std::string Take(size_t count) {
    if (count > max_bytes_ - bytes_.size()) {
      throw BrokenConnection(std::format("a request is larger than {} bytes", max_bytes_));
    }
    std::string taken = source_(count);
    bytes_ += taken;
    return taken;
  }

  uint64_t Number(int width) { return FromBigEndian(Take(width)); }
  Type ReadType() { return static_cast<Type>(Number(1)); }

  Value ReadValue(Type type, int depth) {
    if (depth > kDeepest || ++values_ > kMostValues) throw BrokenConnection("a request has too many parts");
    switch (type) {
      case Type::kBool:
      case Type::kByte:
        return {.number = static_cast<int8_t>(Number(1))};
      case Type::kI16:
        return {.number = static_cast<int16_t>(Number(2))};
      case Type::kI32:
        return {.number = static_cast<int32_t>(Number(4))};
      case Type::kI64:
      case Type::kDouble:
        return {.number = static_cast<int64_t>(Number(8))};
      case Type::kString:
        return {.text = Take(Number(4))};
      case Type::kStruct:
        return ReadStruct(depth);
      case Type::kMap:
        return ReadItems({ReadType(), ReadType()}, depth);
      case Type::kSet:
      case Type::kList:
        return ReadItems({ReadType()}, depth);
      default:
        throw BrokenConnection("a request has a value of no known type");
    }
  }

  Value ReadStruct(int depth) {
    Value fields;
    for (Type type = ReadType(); type != Type::kStop; type = ReadType()) {
      const auto field = static_cast<int16_t>(Number(2));
      // The engine would take the last, and so perhaps another handle than the one that was checked.
      if (std::ranges::count(fields.items, field, &Value::field) > 0) throw BrokenConnection("a field comes twice");
      fields.items.emplace_back(ReadValue(type, depth + 1)).field = field;
    }
    return fields;
  }

  Value ReadItems(std::initializer_list<Type> types, int depth) {
    const size_t count = Number(4);
    if (count > kMostValues) throw BrokenConnection("a request has too many parts");
    Value collection;
    for (size_t index = 0; index < count; ++index) {
      for (const Type type : types) collection.items.push_back(ReadValue(type, depth + 1));
    }
    return collection;
  }

  const Source& source_;
  const size_t max_bytes_;
  std::string bytes_;
  size_t values_ = 0;
};

std::string Sized(std::string_view text) { return BigEndian(text.size(), 4).append(text); }

std::string Message(uint32_t kind, const Call& call, const Fields& body) {
  return BigEndian(kind, 4) + Sized(call.method) + BigEndian(call.sequence, 4) + body.Finish();
}

}  // namespace

const Value& Value::operator[](int16_t wanted) const {
  static const Value kAbsent;
  const auto found = std::ranges::find(items, wanted, &Value::field);
  return found == items.end() ? kAbsent : *found;
}

Call ReadCall(const Source& source, size_t max_bytes) { return Reader(source, max_bytes).Read(); }

Call ParseCall(std::string_view bytes) {
  const auto source = [&bytes](size_t count) {
    if (count > bytes.size()) throw BrokenConnection("a request is cut short");
    std::string taken(bytes.substr(0, count));
    bytes.remove_prefix(count);
    return taken;
  };
  return ReadCall(source, SIZE_MAX);
}

Fields& Fields::Add(int16_t field, int32_t number) { return Put(Type::kI32, field, BigEndian(number, 4)); }
Fields& Fields::Add(int16_t field, std::string_view text) { return Put(Type::kString, field, Sized(text)); }
Fields& Fields::Add(int16_t field, const Fields& nested) { return Put(Type::kStruct, field, nested.Finish()); }

Fields& Fields::Add(int16_t field, const Settings& map) {
  std::string bytes = std::string(2, static_cast<char>(Type::kString)) + BigEndian(map.size(), 4);
  for (const auto& [key, value] : map) bytes += Sized(key) + Sized(value);
  return Put(Type::kMap, field, bytes);
}

Fields& Fields::Put(Type type, int16_t field, std::string_view value) {
  bytes_.append(1, static_cast<char>(type)).append(BigEndian(field, 2)).append(value);
  return *this;
}

std::string Reply(const Call& call, const Fields& result) { return Message(kReply, call, Fields().Add(0, result)); }

std::string Exception(const Call& call, Fault fault, std::string_view message) {
  return Message(kException, call, Fields().Add(1, message).Add(2, static_cast<int32_t>(fault)));
}

}  // namespace stoker::thrift
