#pragma once

#include <list>

#include "base/log.h"
#include "engines/launcher.h"

namespace stoker {

// Which engines run, and which of them a session gets.
class Pool {
 public:
  struct Member {
    std::shared_ptr<Engine> engine;
    // Whose quota it counts against. A warm one has none until it is used.
    const Config::Tenant* tenant = nullptr;
    int sessions = 0;
    int statements = 0;
    Clock::time_point last_used = Clock::now();
  };

  struct Warm {
    EngineKey key;
    int size;
    Clock::time_point next_start;
    int failures = 0;
  };

  // Runs an engine to its end, on a thread of its own.
  using Supervisor = std::function<void(Engine&)>;

  Pool(const Config::Engines& config, std::vector<Warm> warm, Supervisor supervisor, AuditLog& audit)
      : config_(config), supervisor_(std::move(supervisor)), audit_(audit), warm_(std::move(warm)) {}

  // The engine may still be starting. Throws a Refusal if a quota is used up.
  std::shared_ptr<Engine> Acquire(const EngineKey& key, const Config::Tenant& tenant);
  void Release(Engine& engine);
  void CountStatements(const Engine& engine, int change);

  // Refills the warm pools, adds engines where all are busy, and ends idle ones.
  void Maintain();
  // Starts no more engines unasked.
  void Cool();
  // Returns when their processes are gone.
  void EndAll();

  // Those that have not ended.
  std::vector<Member> members() const;

 private:
  std::vector<Member*> Living(const std::function<bool(const Member&)>& is_wanted);
  std::vector<Member*> Candidates(const EngineKey& key);
  // Why the tenant may not have another such engine, if so.
  std::string Shortage(const EngineKey& key, const Config::Tenant& tenant);
  void MakeRoom(const EngineKey& key, const Config::Tenant& tenant);
  Member& Start(const EngineKey& key, const Config::Tenant* tenant);
  void Bury(std::list<Member>::iterator member);
  Warm* WarmPoolOf(const EngineKey& key);
  void GrowOrShrink(Member& member);

  const Config::Engines& config_;
  const Supervisor supervisor_;
  AuditLog& audit_;
  mutable std::mutex mutex_;
  std::condition_variable buried_;
  std::vector<Warm> warm_;
  // Each stays until its process is gone.
  std::list<Member> members_;
  bool is_cooling_ = false;
};

}  // namespace stoker
