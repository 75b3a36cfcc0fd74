#pragma once

#include <string>

#include "text/datetime_text.h"

// Spark's datetime patterns, in English. They do not apply when spark.sql.legacy.timeParserPolicy is LEGACY. When it
// is EXCEPTION, an invalid text is for Spark to judge, since it raises if its old parser accepts that text.

namespace stoker {

// One letter of a pattern with its repetitions, a text that stands for itself, or a bracket.
struct PatternPart {
  static constexpr char kLiteral = '\'';

  char letter;
  int32_t count = 1;
  std::string literal;
};

// Empty for a pattern that Spark rejects or that has a letter which is not covered, such as the name of a zone.
std::optional<std::vector<PatternPart>> SplitPattern(std::string_view pattern);

class DatetimePrinter {
 public:
  // What the values have. A pattern may ask for nothing else.
  enum class Fields : uint8_t { kDate, kLocal, kZoned };

  static std::optional<DatetimePrinter> Compile(std::string_view pattern, Fields fields);

  size_t max_length() const { return max_length_; }

  // These write at most max_length() bytes, and give the end of what they wrote.
  char* PrintDate(int32_t date, char* out) const { return Print(date, 0, 0, out); }
  char* PrintLocal(int64_t local_micros, char* out) const { return PrintInstant(local_micros, TimeZone::Utc(), out); }
  char* PrintInstant(int64_t micros, const TimeZone& zone, char* out) const;

 private:
  char* Print(int32_t date, int64_t micros_of_day, int32_t offset, char* out) const;

  std::vector<PatternPart> parts_;
  size_t max_length_ = 0;
  bool has_era_ = false;
};

// Each method reads the whole text. Fields that it lacks are those of 1970-01-01 00:00:00.
class DatetimeParser {
 public:
  static std::optional<DatetimeParser> Compile(std::string_view pattern);

  ParsedDatetime ParseDate(std::string_view text) const;
  ParsedDatetime ParseTimestamp(std::string_view text, const TimeZone& zone) const;
  ParsedDatetime ParseTimestampNtz(std::string_view text, bool allows_zone) const;
  // In nanoseconds.
  ParsedDatetime ParseTime(std::string_view text) const;

 private:
  struct Step : PatternPart {
    // For a number: how many digits it has, and how many it leaves to the numbers of fixed width right behind it.
    size_t least_digits = 0;
    size_t most_digits = 0;
    size_t spared_digits = 0;
  };
  class Reading;

  std::vector<Step> steps_;
  char hour_letter_ = 'H';
};

}  // namespace stoker
