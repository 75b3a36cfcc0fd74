#include "text/time_zone.h"

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <string>

namespace stoker {
namespace {

// More than any offset.
constexpr int64_t kSecondsPerDay = 86'400;

// 97 days, which seldom hold two transitions.
constexpr int64_t kStretchSeconds = int64_t{1} << 23;

constexpr size_t kRecentZones = 256;

class KnownZones {
 public:
  using Entry = std::pair<const std::string, TimeZone>;

  // Never destroyed: tasks may still run while the process exits.
  static KnownZones& Instance() {
    static auto* const zones = new KnownZones;
    return *zones;
  }

  void SetSource(TimeZone::Source source) { source_ = std::move(source); }

  const Entry* Find(std::string_view name) {
    std::unique_lock lock(mutex_);
    if (const auto known = zones_.find(name); known != zones_.end()) return &*known;
    lock.unlock();
    std::optional<ZoneRules> rules = source_ ? source_(name) : std::nullopt;
    if (!rules) return nullptr;
    lock.lock();
    return &*zones_.try_emplace(std::string(name), *std::move(rules)).first;
  }

  std::vector<std::string> Names() {
    const std::scoped_lock lock(mutex_);
    std::vector<std::string> names;
    names.reserve(zones_.size());
    for (const auto& [name, zone] : zones_) names.push_back(name);
    return names;
  }

 private:
  TimeZone::Source source_;
  std::mutex mutex_;
  std::map<std::string, TimeZone, std::less<>> zones_;
};

}  // namespace

void TimeZone::SetSource(Source source) { KnownZones::Instance().SetSource(std::move(source)); }

const TimeZone* TimeZone::Find(std::string_view name) {
  if (name.empty()) return nullptr;
  // Spares the lock.
  thread_local std::array<const KnownZones::Entry*, kRecentZones> recent{};
  const KnownZones::Entry*& entry = recent[std::hash<std::string_view>()(name) % kRecentZones];
  if (entry == nullptr || entry->first != name) entry = KnownZones::Instance().Find(name);
  return entry == nullptr ? nullptr : &entry->second;
}

std::vector<std::string> TimeZone::KnownNames() { return KnownZones::Instance().Names(); }

const TimeZone& TimeZone::Utc() {
  static const auto* const utc = new TimeZone({.offsets = {0}});
  return *utc;
}

TimeZone::TimeZone(ZoneRules rules) : rules_(std::move(rules)) {
  const std::vector<int64_t>& transitions = rules_.transitions;
  if (transitions.empty()) return;
  for (int64_t start = transitions.front(); start <= transitions.back(); start += kStretchSeconds) {
    first_periods_.push_back(static_cast<uint32_t>(std::ranges::upper_bound(transitions, start) - transitions.begin()));
  }
}

int64_t TimeZone::WithinRules(int64_t second) const {
  constexpr int64_t kCycle = kDaysPerCycle * kSecondsPerDay;
  const int64_t end = rules_.transitions.back() - kSecondsPerDay;
  return rules_.repeats && second >= end ? end - kCycle + (second - end) % kCycle : second;
}

size_t TimeZone::PeriodAt(int64_t second) const {
  const std::vector<int64_t>& transitions = rules_.transitions;
  if (second < transitions.front()) return 0;
  if (second >= transitions.back()) return transitions.size();
  size_t period = first_periods_[(second - transitions.front()) / kStretchSeconds];
  while (second >= transitions[period]) ++period;
  return period;
}

// A gap or an overlap belongs to the period before it.
size_t TimeZone::PeriodAtLocal(int64_t second) const {
  size_t period = PeriodAt(second - kSecondsPerDay);
  while (period < rules_.transitions.size() &&
         second >= rules_.transitions[period] + std::max(rules_.offsets[period], rules_.offsets[period + 1])) {
    ++period;
  }
  return period;
}

int64_t TimeZone::ToInstant(int64_t local) const {
  const size_t period =
      rules_.transitions.empty() ? 0 : PeriodAtLocal(WithinRules(FloorDivide(local, kMicrosPerSecond)));
  return local - rules_.offsets[period] * kMicrosPerSecond;
}

int64_t TimeZone::ToInstantFrom(int64_t origin, int64_t local) const {
  const int32_t offset = OffsetAt(origin);
  const int64_t instant = local - offset * kMicrosPerSecond;
  return OffsetAt(instant) == offset ? instant : ToInstant(local);
}

int64_t TimeZone::StartOfDay(int64_t date) const {
  if (rules_.transitions.empty()) return ToInstant(date * kMicrosPerDay);
  const int64_t midnight = WithinRules(date * kSecondsPerDay);
  const size_t period = PeriodAtLocal(midnight);
  int64_t start = midnight - rules_.offsets[period];
  // If midnight is in a gap, the day starts where the gap ends.
  if (period < rules_.transitions.size()) start = std::min(start, rules_.transitions[period]);
  return date * kMicrosPerDay + (start - midnight) * kMicrosPerSecond;
}

}  // namespace stoker
