// Dates and timestamps are written as Spark writes them: in the hybrid calendar, and for the process's zone.

#include "core/copy.h"
#include "core/decimal.h"
#include "formats/orc/column_writer.h"
#include "formats/time_rules.h"
#include "io/byte_appending.h"

namespace stoker::orc {
namespace {

class ByteWriter final : public ColumnWriter {
 public:
  ByteWriter(const Settings& settings, Type type)
      : ColumnWriter(settings, type), data_(settings.streams, type.kind == TypeKind::kBoolean) {}

 private:
  void WriteValues(const VectorPtr& values, Summary& summary) override {
    const Reader<int8_t> bytes = values->reader<int8_t>();
    uint8_t* target = data_.Extend(values->size());
    for (int32_t row = 0; row < values->size(); ++row) target[row] = bytes[row];
    summary.total += std::count(target, target + values->size(), 1);
    summary.bounds.Include(pool_, *values);
  }

  void MarkValues() override { data_.Mark(); }
  Finished FinishValues() override { return {ColumnEncoding::kDirect, {{StreamKind::kData, &data_.Flushed()}}}; }

  ByteEncoder data_;
};

class IntegerWriter final : public ColumnWriter {
 public:
  IntegerWriter(const Settings& settings, Type type) : ColumnWriter(settings, type), data_(settings.streams, true) {}

 private:
  void WriteValues(const VectorPtr& given, Summary& summary) override {
    const VectorPtr values =
        type().kind == TypeKind::kDate && !settings_.keeps_values
            ? TimeRule{&settings_.calendar, "daysToJulian", "", kFirstCommonDay}.Apply(pool_, given)
            : given;
    int64_t* target = data_.Extend(values->size());
    VisitInteger(values->storage(), [&]<typename T>() {
      const Reader<T> integers = values->reader<T>();
      for (int32_t row = 0; row < values->size(); ++row) target[row] = int64_t{integers[row]};
    });
    summary.bounds.Include(pool_, *values);
  }

  void MarkValues() override { data_.Mark(); }
  Finished FinishValues() override { return {ColumnEncoding::kDirectV2, {{StreamKind::kData, &data_.Flushed()}}}; }

  IntegerEncoder data_;
};

template <typename T>
class RealWriter final : public ColumnWriter {
 public:
  RealWriter(const Settings& settings, Type type) : ColumnWriter(settings, type), data_(settings.streams) {}

 private:
  void WriteValues(const VectorPtr& values, Summary& summary) override {
    const Reader<T> reals = values->reader<T>();
    uint8_t* target = data_.bytes().Extend(int64_t{values->size()} * sizeof(T));
    double sum = 0;
    for (int32_t row = 0; row < values->size(); ++row) {
      Store(target + row * sizeof(T), reals[row]);
      sum += reals[row];
    }
    summary.sum += sum;
    summary.bounds.Include(pool_, *values);
  }

  void MarkValues() override { data_.Mark(); }
  Finished FinishValues() override { return {ColumnEncoding::kDirect, {{StreamKind::kData, &data_}}}; }

  OutputStream data_;
};

class DecimalWriter final : public ColumnWriter {
 public:
  DecimalWriter(const Settings& settings, Type type)
      : ColumnWriter(settings, type), data_(settings.streams), scales_(settings.streams, true) {}

 private:
  static constexpr int64_t kLongestVarint = 19;

  static uint8_t* WriteUnscaled(int64_t value, uint8_t* target) { return WriteZigZag(value, target); }

  static uint8_t* WriteUnscaled(Int128 value, uint8_t* target) {
    UInt128 rest = static_cast<UInt128>(value) << 1 ^ static_cast<UInt128>(value >> 127);
    for (; rest > UINT64_MAX; rest >>= 7) *target++ = static_cast<uint8_t>(rest) | 0x80;
    return WriteVarint(static_cast<uint64_t>(rest), target);
  }

  // Each value has its own scale, which lets them drop the zeros that all of a batch end in.
  template <typename T>
  void WriteAs(Reader<T> decimals, int32_t count) {
    int32_t zeros = std::min<int32_t>(type().scale, sizeof(T) == 8 ? kMaxNarrowPrecision : kMaxPrecision);
    for (int32_t row = 0; row < count && zeros > 0; ++row) {
      while (decimals[row] % static_cast<T>(kPowersOfTen[zeros]) != 0) --zeros;
    }
    const auto divisor = static_cast<T>(kPowersOfTen[zeros]);
    Array<uint8_t>& bytes = data_.bytes();
    uint8_t* next = bytes.Extend(count * kLongestVarint);
    for (int32_t row = 0; row < count; ++row)
      next = WriteUnscaled(zeros == 0 ? decimals[row] : decimals[row] / divisor, next);
    bytes.Resize(next - bytes.data());
    std::fill_n(scales_.Extend(count), count, type().scale - zeros);
  }

  void WriteValues(const VectorPtr& values, Summary& summary) override {
    VisitDecimal(values->storage(), [&]<typename T>() { WriteAs(values->reader<T>(), values->size()); });
    summary.bounds.Include(pool_, *values);
  }

  void MarkValues() override {
    data_.Mark();
    scales_.Mark();
  }

  Finished FinishValues() override {
    return {ColumnEncoding::kDirectV2, {{StreamKind::kData, &data_}, {StreamKind::kSecondary, &scales_.Flushed()}}};
  }

  OutputStream data_;
  IntegerEncoder scales_;
};

class TimestampWriter final : public ColumnWriter {
 public:
  TimestampWriter(const Settings& settings, Type type)
      : ColumnWriter(settings, type),
        seconds_(settings.streams, true),
        nanos_(settings.streams, false),
        base_second_(BaseSecond(settings.zone)) {}

 private:
  // The low three bits say how many zeros are cut off, less one.
  static int64_t StoredNanos(int64_t micros) {
    if (micros == 0) return 0;
    int64_t zeros = 3;
    for (; micros % 10 == 0; micros /= 10) ++zeros;
    return micros << 3 | (zeros - 1);
  }

  void WriteValues(const VectorPtr& given, Summary& summary) override {
    const VectorPtr values =
        settings_.keeps_values
            ? given
            : TimeRule{&settings_.calendar, "microsToJulian", "", kFirstCommonMicros}.Apply(pool_, given);
    const Reader<int64_t> micros = values->reader<int64_t>();
    int64_t* seconds = seconds_.Extend(values->size());
    int64_t* nanos = nanos_.Extend(values->size());
    for (int32_t row = 0; row < values->size(); ++row) {
      // Readers expect the milliseconds to be rounded toward zero.
      seconds[row] = FloorDivide(micros[row], kMicrosPerMilli) / 1000 - base_second_;
      nanos[row] = StoredNanos((micros[row] % kMicrosPerSecond + kMicrosPerSecond) % kMicrosPerSecond);
    }
    summary.bounds.Include(pool_, *values);
  }

  void MarkValues() override {
    seconds_.Mark();
    nanos_.Mark();
  }

  Finished FinishValues() override {
    return {ColumnEncoding::kDirectV2,
            {{StreamKind::kData, &seconds_.Flushed()}, {StreamKind::kSecondary, &nanos_.Flushed()}}};
  }

  IntegerEncoder seconds_;
  IntegerEncoder nanos_;
  int64_t base_second_;
};

}  // namespace

std::unique_ptr<ColumnWriter> MakeNumberWriter(const ColumnWriter::Settings& settings, Type type) {
  switch (type.kind) {
    case TypeKind::kBoolean:
    case TypeKind::kByte:
      return std::make_unique<ByteWriter>(settings, type);
    case TypeKind::kFloat:
      return std::make_unique<RealWriter<float>>(settings, type);
    case TypeKind::kDouble:
      return std::make_unique<RealWriter<double>>(settings, type);
    case TypeKind::kDecimal:
      return std::make_unique<DecimalWriter>(settings, type);
    case TypeKind::kTimestamp:
      return std::make_unique<TimestampWriter>(settings, type);
    default:
      if (type.kind == TypeKind::kTimestampNtz && settings.keeps_values) {
        return std::make_unique<TimestampWriter>(settings, type);
      }
      return std::make_unique<IntegerWriter>(settings, type);
  }
}

}  // namespace stoker::orc
