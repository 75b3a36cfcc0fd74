#include "tests/generator.h"

#include <limits>
#include <map>

#include "core/decimal.h"

namespace stoker {
namespace {

template <typename T>
T Stored(const Value& value, StringArena& arena) {
  if constexpr (kIsString<T>) {
    return arena.Copy(value.bytes);
  } else if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(value.real());
  } else {
    return static_cast<T>(value.number);
  }
}

}  // namespace

// SplitMix64.
uint64_t Generator::Bits() {
  state_ += 0x9E3779B97F4A7C15;
  uint64_t bits = (state_ ^ state_ >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return bits ^ bits >> 31;
}

std::string Generator::Bytes(size_t size) {
  std::string bytes(size + sizeof(uint64_t), '\0');
  for (size_t i = 0; i < size; i += sizeof(uint64_t)) Store(bytes.data() + i, Bits());
  bytes.resize(size);
  return bytes;
}

Type Generator::AnyType() {
  using enum TypeKind;
  const TypeKind kind = OneOf({kBoolean, kByte, kShort, kInt, kLong, kFloat, kDouble, kDecimal, kDecimal, kDecimal,
                               kDate, kTimestamp, kTimestampNtz, kString, kString, kString, kBinary});
  if (kind != kDecimal) return kind;
  const int32_t precision = OneOf({5, kMaxNarrowPrecision, kMaxNarrowPrecision + 1, 25, kMaxPrecision});
  return Type::Decimal(precision, Between(0, precision));
}

Schema Generator::AnySchema(int32_t columns) {
  Schema schema;
  while (std::ssize(schema) < columns) schema.push_back(AnyType());
  return schema;
}

Int128 Generator::AnyInteger(Int128 least, Int128 most) {
  if (Chance(0.2)) {
    const Int128 past_long = Int128{INT64_MAX} + 1;
    const auto edge = OneOf<Int128>({least, most, 0, -1, past_long - 1, past_long, -past_long, -past_long - 1});
    return std::clamp(edge, least, most);
  }
  const UInt128 high = Bits();
  const auto bits = static_cast<Int128>(high << 64 | Bits());
  return (bits >> Below(128)) % (most + 1);
}

double Generator::AnyReal(Type type) {
  using Limits = std::numeric_limits<float>;
  if (Chance(0.3)) {
    return OneOf<double>({0.0, -0.0, Limits::quiet_NaN(), Limits::infinity(), -Limits::infinity(), Limits::max(),
                          Limits::lowest(), Limits::denorm_min()});
  }
  const double real = Between(-1'000'000, 1'000'000) / 7.0;
  return type.kind == TypeKind::kFloat ? static_cast<float>(real) : real;
}

// Lengths gather around those of a view's prefix, an inline string and a sort word, and prefixes are often shared.
std::string Generator::AnyString() {
  const int32_t size = Chance(0.005) ? Between(100, 3000) : OneOf({0, 1, 4, 5, 7, 8, 12, 13, 14, 15, 28, 29, 40});
  if (Chance(0.3)) return Bytes(size);
  std::string text(size, 'a');
  if (size > 0) {
    const char odd = OneOf({'\0', 'b', '\x7F', '\x80', '\xFF'});
    text[Chance(0.5) ? size - 1 : Below(size)] = odd;
  }
  return text;
}

Value Generator::AnyValue(Type type) {
  if (type.kind == TypeKind::kBoolean) return Value::Integer(Below(2));
  if (type.is_floating()) return Value::Real(AnyReal(type));
  if (type.storage() == Storage::kString) return Value::Bytes(AnyString());
  if (type.is_decimal()) {
    const Int128 most = kPowersOfTen[type.precision] - 1;
    return Value::Integer(AnyInteger(-most, most));
  }
  const Int128 bound = Int128{1} << (8 * WidthOf(type.storage()) - 1);
  return Value::Integer(AnyInteger(-bound, bound - 1));
}

Rows Generator::AnyRows(const Schema& schema, int32_t count) {
  Rows rows(count, Row(schema.size()));
  for (size_t column = 0; column < schema.size(); ++column) {
    const double null_chance = OneOf({0.0, 0.0, 0.0, 0.0, 0.02, 0.02, 0.1, 0.1, 0.5, 1.0});
    const int32_t distinct = OneOf({1, 5, 300, count, count, count});
    // Small integers make dense keys, and wide decimals that fit 64 bits.
    const bool is_small = IsSmallInteger(schema[column].storage()) && Chance(0.3);
    for (int32_t row = 0; row < count; ++row) {
      Value& value = rows[row][column];
      value = row < distinct ? AnyValue(schema[column]) : rows[Below(distinct)][column];
      if (is_small) value.number %= 1000;
    }
    for (Row& row : rows) {
      if (Chance(null_chance)) row[column] = {};
    }
  }
  return rows;
}

Rows Generator::AnyKeys(const Schema& schema, int32_t count) {
  Rows rows = AnyRows(schema, count);
  for (Row& row : rows) {
    for (size_t column = 0; column < schema.size(); ++column) {
      if (schema[column].is_floating() && row[column] == Value::Real(-0.0)) row[column] = Value::Real(0.0);
    }
  }
  return rows;
}

Batch Generator::Encode(MemoryPool& pool, const Schema& schema, std::span<const Row> rows) {
  Batch batch{{}, static_cast<int32_t>(rows.size())};
  Values values(rows.size());
  for (size_t column = 0; column < schema.size(); ++column) {
    for (size_t row = 0; row < rows.size(); ++row) values[row] = &rows[row][column];
    batch.columns.push_back(EncodeColumn(pool, schema[column], values));
  }
  return batch;
}

VectorPtr Generator::EncodeColumn(MemoryPool& pool, Type type, const Values& values) {
  if (values.empty()) return EncodeFlat(pool, type, values);
  if (std::ranges::all_of(values, [&](const Value* value) { return *value == *values[0]; }) && Chance(0.6)) {
    return Vector::Constant(EncodeFlat(pool, type, {values[0]}), static_cast<int32_t>(values.size()));
  }
  switch (Below(5)) {
    case 0:
      return EncodeAsDictionary(pool, type, values);
    case 1:
      return EncodeAsSelection(pool, type, values);
    case 2:
      return EncodeAsSlice(pool, type, values);
    default:
      return EncodeFlat(pool, type, values);
  }
}

VectorPtr Generator::EncodeFlat(MemoryPool& pool, Type type, const Values& values) {
  const bool fits_narrow = std::ranges::all_of(values, [](const Value* value) { return FitsInt64(value->number); });
  const Storage storage = fits_narrow && Chance(0.7) ? type.storage() : type.widest_storage();
  const MutableVectorPtr vector = Vector::Flat(pool, type, static_cast<int32_t>(values.size()), storage);
  if (Chance(0.2)) vector->MutableNulls(pool);
  StringArena& arena = vector->AddArena(pool);
  VisitStorage(storage, [&]<typename T>() {
    for (size_t row = 0; row < values.size(); ++row) {
      if (values[row]->is_null) vector->MutableNulls(pool)[row] = 1;
      vector->mutable_values<T>()[row] =
          values[row]->is_null ? Stored<T>(AnyValue(type), arena) : Stored<T>(*values[row], arena);
    }
  });
  return vector;
}

VectorPtr Generator::EncodeAsDictionary(MemoryPool& pool, Type type, const Values& values) {
  const auto before = [](const Value* left, const Value* right) { return *left < *right; };
  std::map<const Value*, int32_t, decltype(before)> codes;
  Values entries;
  SelectionBuilder indices(pool, std::ssize(values));
  for (size_t row = 0; row < values.size(); ++row) {
    const auto [code, is_new] = codes.emplace(values[row], static_cast<int32_t>(entries.size()));
    if (is_new) entries.push_back(values[row]);
    indices.rows()[row] = code->second;
  }
  return Vector::Dictionary(EncodeFlat(pool, type, entries), indices.Finish(static_cast<int32_t>(values.size())));
}

// As a filter leaves it: the leaf has rows that are no longer there.
VectorPtr Generator::EncodeAsSelection(MemoryPool& pool, Type type, const Values& values) {
  const Value dropped = AnyValue(type);
  Values entries;
  SelectionBuilder indices(pool, std::ssize(values));
  for (size_t row = 0; row < values.size(); ++row) {
    if (Chance(0.1)) entries.push_back(&dropped);
    indices.rows()[row] = static_cast<int32_t>(entries.size());
    entries.push_back(values[row]);
  }
  return Vector::Dictionary(EncodeFlat(pool, type, entries), indices.Finish(static_cast<int32_t>(values.size())));
}

VectorPtr Generator::EncodeAsSlice(MemoryPool& pool, Type type, Values values) {
  const auto size = static_cast<int32_t>(values.size());
  const Value outside = AnyValue(type);
  const int32_t offset = Between(1, 9);
  values.insert(values.begin(), offset, &outside);
  values.push_back(&outside);
  return Vector::Slice(EncodeFlat(pool, type, values), offset, size);
}

}  // namespace stoker
