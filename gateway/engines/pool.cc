#include "engines/pool.h"

#include <format>

#include "base/errors.h"

namespace stoker {
namespace {

using namespace std::chrono_literals;

// A JVM that starts at once would take the processors from the first statement of the session that it replaces.
constexpr auto kRefillDelay = 2s;
constexpr auto kLongestPause = 300s;

bool IsPrivate(const EngineKey& key) { return key.isolation == "session"; }

auto Load(const Pool::Member* member) {
  return std::tuple(member->engine->state() != Engine::State::kReady, member->statements, member->sessions);
}

}  // namespace

std::shared_ptr<Engine> Pool::Acquire(const EngineKey& key, const Config::Tenant& tenant) {
  const std::scoped_lock lock(mutex_);
  const auto candidates = Candidates(key);
  if (candidates.empty() || IsPrivate(key)) MakeRoom(key, tenant);
  Member& chosen = candidates.empty() ? Start(key, &tenant) : *std::ranges::min(candidates, {}, Load);
  chosen.tenant = &tenant;
  ++chosen.sessions;
  if (Warm* warm = WarmPoolOf(key)) warm->next_start = std::max(warm->next_start, Clock::now() + kRefillDelay);
  return chosen.engine;
}

void Pool::Release(Engine& engine) {
  const std::scoped_lock lock(mutex_);
  for (Member* member : Living([&](const Member& other) { return other.engine.get() == &engine; })) {
    --member->sessions;
    member->last_used = Clock::now();
  }
  if (IsPrivate(engine.key)) engine.End("its session is closed");
}

void Pool::CountStatements(const Engine& engine, int change) {
  const std::scoped_lock lock(mutex_);
  for (Member& member : members_) {
    if (member.engine.get() == &engine) member.statements += change;
  }
}

void Pool::Maintain() {
  const std::scoped_lock lock(mutex_);
  for (Member* member : Living([](const Member& member) { return !IsPrivate(member.engine->key); })) {
    GrowOrShrink(*member);
  }
  for (const Warm& warm : warm_) {
    if (is_cooling_ || Clock::now() < warm.next_start) continue;
    for (int count = std::ssize(Candidates(warm.key)); count < warm.size; ++count) Start(warm.key, nullptr);
  }
}

void Pool::GrowOrShrink(Member& member) {
  const EngineKey& key = member.engine->key;
  const auto peers = Candidates(key);
  const Warm* warm = WarmPoolOf(key);
  const auto is_busy = [this](const Member* peer) { return peer->statements >= config_.statements_per_engine; };
  // One that could not start is still a member for a while, which spaces the attempts.
  const bool has_failed = std::ranges::any_of(
      members_, [&](const Member& other) { return other.engine->key == key && other.engine->application().empty(); });
  if (member.sessions == 0) {
    // While all the others are busy, it would only be started again.
    const bool is_relief = peers.size() > 1 && std::ranges::count_if(peers, is_busy) == std::ssize(peers) - 1;
    const bool is_spare = !is_relief && std::ssize(peers) > (warm != nullptr ? warm->size : 0);
    if (is_spare && SecondsSince(member.last_used) >= config_.idle_seconds) member.engine->End("it is idle");
  } else if (!is_cooling_ && !has_failed && std::ranges::all_of(peers, is_busy) &&
             Shortage(key, *member.tenant).empty()) {
    Start(key, member.tenant);
  }
}

void Pool::Cool() {
  const std::scoped_lock lock(mutex_);
  is_cooling_ = true;
}

void Pool::EndAll() {
  std::unique_lock lock(mutex_);
  is_cooling_ = true;
  while (!members_.empty()) {
    for (const Member& member : members_) member.engine->End("the gateway is stopping");
    buried_.notify_all();
    buried_.wait_for(lock, 100ms);
  }
}

std::vector<Pool::Member> Pool::members() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Member> living(members_.begin(), members_.end());
  std::erase_if(living, [](const Member& member) { return member.engine->state() == Engine::State::kEnded; });
  return living;
}

std::vector<Pool::Member*> Pool::Living(const std::function<bool(const Member&)>& is_wanted) {
  std::vector<Member*> found;
  for (Member& member : members_) {
    if (is_wanted(member) && member.engine->state() != Engine::State::kEnded) found.push_back(&member);
  }
  return found;
}

std::vector<Pool::Member*> Pool::Candidates(const EngineKey& key) {
  return Living([&](const Member& member) { return member.engine->key == key && !(IsPrivate(key) && member.tenant); });
}

std::string Pool::Shortage(const EngineKey& key, const Config::Tenant& tenant) {
  const bool is_open = key.user.empty();
  const auto own = Living([&](const Member& member) { return member.engine->key.user == key.user && member.tenant; });
  if (std::ssize(own) >= (is_open ? config_.max_open : tenant.max_engines)) {
    return is_open ? std::format("there may be no more than {} open engines", config_.max_open)
                   : std::format("{} may have no more than {} engines", key.user, tenant.max_engines);
  }
  const auto all =
      Living([&](const Member& member) { return member.tenant == &tenant && !member.engine->key.user.empty(); });
  if (!is_open && tenant.total_engines > 0 && std::ssize(all) >= tenant.total_engines) {
    return std::format("the tenant of {} may have no more than {} engines", key.user, tenant.total_engines);
  }
  return "";
}

void Pool::MakeRoom(const EngineKey& key, const Config::Tenant& tenant) {
  const auto own = [&](const Member& member) { return member.tenant && member.engine->key.user == key.user; };
  const bool is_at_own_limit = key.user.empty() || std::ssize(Living(own)) >= tenant.max_engines;
  const auto idle = Living([&](const Member& member) {
    return member.sessions == 0 &&
           (is_at_own_limit ? own(member) : member.tenant == &tenant && !member.engine->key.user.empty());
  });
  if (!idle.empty() && !Shortage(key, tenant).empty()) {
    std::ranges::min(idle, {}, &Member::last_used)->engine->End("it is idle, and another needs its place");
  }
  if (const std::string shortage = Shortage(key, tenant); !shortage.empty()) throw Refusal(shortage);
}

Pool::Member& Pool::Start(const EngineKey& key, const Config::Tenant* tenant) {
  std::list<Member> added{{.engine = std::make_shared<Engine>(key), .tenant = tenant}};
  const auto member = added.begin();
  std::thread([this, member, engine = member->engine] {
    audit_.Record("engine_started", {{"engine", engine->id},
                                     {"isolation", engine->key.isolation},
                                     {"user", engine->key.user},
                                     {"queue", engine->key.queue}});
    // Until the member is in the list, its engine's call would be refused.
    {
      const std::scoped_lock listed(mutex_);
    }
    supervisor_(*engine);
    Bury(member);
  }).detach();
  members_.splice(members_.end(), added);
  return *member;
}

void Pool::Bury(std::list<Member>::iterator member) {
  const Engine& engine = *member->engine;
  const bool has_failed = engine.application().empty();
  audit_.Record(has_failed ? "engine_failed" : "engine_ended",
                {{"engine", engine.id}, {"application", engine.application()}, {"reason", engine.cause()}});
  if (has_failed) Log(engine.Obituary());
  std::unique_lock lock(mutex_);
  if (Warm* warm = WarmPoolOf(engine.key)) {
    warm->failures = has_failed ? std::min(warm->failures + 1, 10) : 0;
    if (has_failed) warm->next_start = Clock::now() + std::min(kRefillDelay * (1 << warm->failures), kLongestPause);
  }
  if (has_failed) buried_.wait_for(lock, 30s, [this] { return is_cooling_; });
  members_.erase(member);
  buried_.notify_all();
}

Pool::Warm* Pool::WarmPoolOf(const EngineKey& key) {
  const auto found = std::ranges::find(warm_, key, &Warm::key);
  return found == warm_.end() ? nullptr : &*found;
}

}  // namespace stoker
