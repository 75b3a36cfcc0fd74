#include "formats/parquet/thrift.h"

namespace stoker::parquet {
namespace {

constexpr int32_t kMaxDepth = 64;

}  // namespace

void ThriftReader::Value::SkipIfUnread() const {
  if (reader_.position() != start_ || type_ == kTrue || type_ == kFalse) return;
  CheckFile(++reader_.skip_depth_ < kMaxDepth, "the metadata is nested too deeply");
  switch (type_) {
    case kDouble:
      reader_.cursor_.Take(sizeof(double));
      break;
    case kBinary:
      Binary();
      break;
    case kList:
    case kSet:
      List([](const Value&) {});
      break;
    case kMap:
      SkipMap();
      break;
    case kStruct:
      Struct([](int64_t, const Value&) {});
      break;
    default:
      Integer();
  }
  --reader_.skip_depth_;
}

void ThriftReader::Value::SkipMap() const {
  uint64_t size = reader_.cursor_.ReadVarint();
  const uint8_t types = size == 0 ? 0 : reader_.cursor_.Read<uint8_t>();
  for (; size > 0; --size) {
    Value(reader_, ElementType(types >> 4)).SkipIfUnread();
    Value(reader_, ElementType(types & 0x0F)).SkipIfUnread();
  }
}

}  // namespace stoker::parquet
