#pragma once

#include "text/time_zone.h"

// The forms that Spark gives dates and times when it has no pattern: in casts, and as the default in JSON and CSV.

namespace stoker {

struct ParsedDatetime {
  enum class Status : uint8_t {
    kValue,
    // Spark's parser rejects the text for certain.
    kInvalid,
    // Only Spark can tell.
    kUnknown,
  };

  static constexpr ParsedDatetime Invalid() { return {0, Status::kInvalid}; }
  static constexpr ParsedDatetime Unknown() { return {0, Status::kUnknown}; }

  bool has_value() const { return status == Status::kValue; }

  int64_t value = 0;
  Status status = Status::kValue;
};

// These accept all that a cast does. A date fits 32 bits, and a time is in nanoseconds.
ParsedDatetime ParseDate(std::string_view text);
ParsedDatetime ParseTimestamp(std::string_view text, const TimeZone& zone);
ParsedDatetime ParseTime(std::string_view text);

// A zone in the text is ignored, if it is allowed: casts allow it, JSON and CSV do not.
ParsedDatetime ParseTimestampNtz(std::string_view text, bool allows_zone);

// These write at most so many bytes, and give the end of what they wrote.
constexpr size_t kMaxDatetimeLength = 32;

char* PrintDate(int32_t date, char* out);
char* PrintTimestamp(int64_t local_micros, char* out);
char* PrintTime(int64_t nanos, char* out);

// With zeros in front, up to `width` digits.
char* PrintPadded(uint64_t number, int32_t width, char* out);

// A point and the digits, without zeros at the end. Nothing for zero.
char* PrintFraction(int64_t nanos, char* out);

}  // namespace stoker
