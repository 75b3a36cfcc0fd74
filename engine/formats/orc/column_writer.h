#pragma once

#include "formats/orc/run_encoders.h"
#include "formats/orc/summary.h"

namespace stoker::orc {

// Collects one column of one stripe.
class ColumnWriter {
 public:
  struct Settings {
    StreamSettings streams;
    HostCalendar& calendar;
    const TimeZone& zone;
    double dictionary_share;
    bool keeps_values;
  };

  struct Stream {
    StreamKind kind;
    OutputStream* bytes;
    bool is_indexed = true;
  };

  struct Finished {
    ColumnEncoding encoding;
    std::vector<Stream> streams;
    int32_t dictionary_size = 0;
  };

  using All = std::vector<std::unique_ptr<ColumnWriter>>;

  // Adds it to `all`, and then the writers of its members.
  static ColumnWriter& Create(const Settings& settings, Type type, All& all);

  ColumnWriter(const Settings& settings, Type type)
      : settings_(settings), pool_(settings.streams.pool), type_(type), present_(settings.streams, true) {}
  virtual ~ColumnWriter() = default;

  void StartGroup();

  // Also to the writers of the members.
  void Write(const VectorPtr& values);

  // The streams are in the order of their positions in the index.
  Finished Finish();

  Type type() const { return type_; }
  std::span<const Summary> groups() const { return groups_; }

 protected:
  // No value is null.
  virtual void WriteValues(const VectorPtr& values, Summary& summary) = 0;
  virtual void MarkValues() = 0;
  virtual Finished FinishValues() = 0;

  const Settings& settings_;
  MemoryPool& pool_;

 private:
  Type type_;
  ByteEncoder present_;
  std::vector<Summary> groups_;
};

// These are for Create.
std::unique_ptr<ColumnWriter> MakeNumberWriter(const ColumnWriter::Settings& settings, Type type);
std::unique_ptr<ColumnWriter> MakeStringWriter(const ColumnWriter::Settings& settings, Type type);

}  // namespace stoker::orc
