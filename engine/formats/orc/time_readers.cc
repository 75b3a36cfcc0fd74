// Spark reads dates and timestamps through java.sql's classes, and so in the hybrid calendar and the process's zone.

#include "core/copy.h"
#include "core/decimal.h"
#include "formats/orc/column_reader.h"
#include "formats/time_rules.h"

namespace stoker::orc {
namespace {

// From 1970 up to this second, in 2037, the two sets of zone rules in Java agree.
constexpr int64_t kEndOfPlainSeconds = 2'114'380'800;

VectorPtr ToSparksCalendar(const ColumnReader::Source& source, VectorPtr values) {
  if (source.field.is_as_stored) return values;
  MemoryPool& pool = source.stripe.pool();
  const bool is_date = values->type().kind == TypeKind::kDate;
  const int64_t first_common = is_date ? kFirstCommonDay : kFirstCommonMicros;
  if (orc_Footer_calendar(source.stripe.tail().footer()) == kProlepticCalendar) {
    values = TimeRule{source.calendar, is_date ? "orcDaysToHybrid" : "orcMicrosToHybrid", "", first_common}.Apply(
        pool, values);
  }
  return TimeRule{source.calendar, is_date ? "daysFromJulian" : "microsFromJulian", "", first_common}.Apply(pool,
                                                                                                            values);
}

class DateReader final : public ColumnReader {
 public:
  explicit DateReader(const Source& source)
      : ColumnReader(source), source_(source), days_(source.OpenIntegers(StreamKind::kData, true)) {}

 private:
  VectorPtr ReadValues(int32_t count, const Selection& wanted) override {
    const MutableVectorPtr all = Vector::Flat(pool_, type_, count);
    days_.Read(count, all->mutable_values<int32_t>());
    return ToSparksCalendar(source_, Flatten(pool_, Select(pool_, all, wanted)));
  }

  void SeekValues(Positions& positions, int64_t /*group*/) override { days_.Seek(positions); }

  Source source_;
  IntegerDecoder days_;
};

// A timestamp keeps the local time that it had where it was written.
class TimestampReader final : public ColumnReader {
 public:
  explicit TimestampReader(const Source& source)
      : ColumnReader(source),
        source_(source),
        seconds_(source.OpenIntegers(StreamKind::kData, true)),
        nanos_(source.OpenIntegers(StreamKind::kSecondary, false)) {
    const std::string here = source.field.is_as_stored ? std::string(kUtc) : source.calendar->DefaultZone();
    writer_name_ = source.field.is_as_stored || source.stripe.zone().empty() ? here : source.stripe.zone();
    reader_zone_ = TimeZone::Find(here);
    writer_zone_ = TimeZone::Find(writer_name_);
    // Java takes a name that it does not know for UTC.
    if (writer_zone_ == nullptr) writer_zone_ = &TimeZone::Utc();
    Check(reader_zone_ != nullptr, "the process's zone is unknown");
    base_second_ = BaseSecond(*writer_zone_);
  }

 private:
  // The low three bits say how many zeros were cut off.
  static int64_t NanosOf(uint64_t stored) {
    const uint64_t zeros = stored & 7;
    const uint32_t nanos =
        static_cast<uint32_t>(stored >> 3) * static_cast<uint32_t>(kPowersOfTen[zeros == 0 ? 0 : zeros + 1]);
    CheckFile(nanos < 1'000'000'000, "a timestamp's fraction is impossible");
    return nanos;
  }

  VectorPtr ReadValues(int32_t count, const Selection& wanted) override {
    const Array<uint64_t> seconds(pool_, count);
    const Array<uint64_t> nanos(pool_, count);
    seconds_.Read(count, seconds.data());
    nanos_.Read(count, nanos.data());
    const MutableVectorPtr result = Vector::Flat(pool_, type_, wanted.size());
    auto* micros = result->mutable_values<int64_t>();
    for (int32_t i = 0; i < wanted.size(); ++i) {
      const int64_t fraction = NanosOf(nanos[wanted[i]]) / kNanosPerMicro;
      uint64_t second = seconds[wanted[i]] + base_second_;
      // Writers round milliseconds toward zero.
      if (static_cast<int64_t>(second) < 0 && fraction >= kMicrosPerMilli) --second;
      micros[i] = static_cast<int64_t>(second * kMicrosPerSecond + fraction);
    }
    if (writer_zone_ != reader_zone_) KeepLocalTimes({micros, static_cast<size_t>(wanted.size())});
    return ToSparksCalendar(source_, result);
  }

  void KeepLocalTimes(std::span<int64_t> micros) const {
    const auto is_plain = [](int64_t value) { return value >= 0 && value < kEndOfPlainSeconds * kMicrosPerSecond; };
    if (!std::ranges::all_of(micros, is_plain)) return source_.calendar->ConvertTimes("orcZone", writer_name_, micros);
    for (int64_t& value : micros) {
      const int64_t local = writer_zone_->ToLocal(value);
      value =
          local - reader_zone_->OffsetAt(local - reader_zone_->OffsetAt(value) * kMicrosPerSecond) * kMicrosPerSecond;
    }
  }

  void SeekValues(Positions& positions, int64_t /*group*/) override {
    seconds_.Seek(positions);
    nanos_.Seek(positions);
  }

  Source source_;
  IntegerDecoder seconds_;
  IntegerDecoder nanos_;
  std::string writer_name_;
  const TimeZone* writer_zone_;
  const TimeZone* reader_zone_;
  int64_t base_second_;
};

}  // namespace

std::unique_ptr<ColumnReader> MakeTimeReader(const ColumnReader::Source& source) {
  if (source.field.type.kind == TypeKind::kDate) return std::make_unique<DateReader>(source);
  return std::make_unique<TimestampReader>(source);
}

}  // namespace stoker::orc
