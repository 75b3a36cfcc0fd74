#pragma once

#include <functional>
#include <string>
#include <vector>

#include "text/calendar.h"

namespace stoker {

// The offsets of a zone through time, in seconds east of Greenwich.
struct ZoneRules {
  // In seconds from the epoch, ascending.
  std::vector<int64_t> transitions;
  // Before each transition, and after the last.
  std::vector<int32_t> offsets;
  // Whether the transitions of the last 400 years repeat for ever.
  bool repeats = false;
};

// Converts between instants and local times, both in microseconds and ordinary, as java.time does.
class TimeZone {
 public:
  // Gives nothing for a name that Spark rejects.
  using Source = std::function<std::optional<ZoneRules>(std::string_view name)>;

  // The host sets it once, so that the engine and Spark agree on every name and rule.
  static void SetSource(Source source);

  // Such as an expression's option "timeZoneId". Null if there is no such zone.
  // A zone is fetched once and kept for the process, and finding it again is fast enough to do for each row.
  static const TimeZone* Find(std::string_view name);
  static const TimeZone& Utc();
  static std::vector<std::string> KnownNames();

  explicit TimeZone(ZoneRules rules);

  const ZoneRules& rules() const { return rules_; }

  int32_t OffsetAt(int64_t instant) const {
    if (rules_.transitions.empty()) return rules_.offsets[0];
    return rules_.offsets[PeriodAt(WithinRules(FloorDivide(instant, kMicrosPerSecond)))];
  }

  int64_t ToLocal(int64_t instant) const { return instant + OffsetAt(instant) * kMicrosPerSecond; }

  // A time in a gap moves on by the length of the gap, and one that occurs twice is taken the first time.
  int64_t ToInstant(int64_t local) const;

  // A time that occurs twice keeps the offset that the instant `origin` has, if it can.
  int64_t ToInstantFrom(int64_t origin, int64_t local) const;

  int64_t StartOfDay(int64_t date) const;

 private:
  int64_t WithinRules(int64_t second) const;

  // These take a second within the rules, and give an index of the offsets.
  size_t PeriodAt(int64_t second) const;
  size_t PeriodAtLocal(int64_t second) const;

  ZoneRules rules_;
  // The period in which each equal stretch of time from the first transition begins.
  std::vector<uint32_t> first_periods_;
};

}  // namespace stoker
