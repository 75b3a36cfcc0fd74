#include "replay/replay.h"

#include <sstream>

#include "text/numbers.h"
#include "text/time_zone.h"

namespace stoker {
namespace {

constexpr const char* kPlan = "the plan";
constexpr const char* kParameters = "the parameters";

std::string ZoneQuestion(std::string_view name) { return std::string("the zone ").append(name); }

std::string Print(const ZoneRules& rules) {
  std::ostringstream text;
  text << rules.repeats << ' ' << rules.offsets[0];
  for (size_t i = 0; i < rules.transitions.size(); ++i)
    text << ' ' << rules.transitions[i] << ' ' << rules.offsets[i + 1];
  return text.str();
}

ZoneRules ParseZone(const std::string& printed) {
  std::istringstream text(printed);
  ZoneRules rules{.offsets = {0}};
  text >> rules.repeats >> rules.offsets[0];
  int64_t transition = 0;
  for (int32_t offset = 0; text >> transition >> offset;) {
    rules.transitions.push_back(transition);
    rules.offsets.push_back(offset);
  }
  return rules;
}

class SpillInMemory final : public SpillFile {
 public:
  void Append(ByteSpan chunk) override { chunks_.emplace_back(chunk.begin(), chunk.end()); }
  std::unique_ptr<ChunkSource> Read() override { return std::make_unique<Reader>(chunks_); }

 private:
  using Chunks = std::vector<std::vector<uint8_t>>;

  class Reader final : public ChunkSource {
   public:
    explicit Reader(const Chunks& chunks) : chunks_(chunks) {}

    BufferPtr Next(MemoryPool& pool) override {
      if (next_ == chunks_.size()) return nullptr;
      BufferPtr buffer = AllocateBuffer(pool, std::ssize(chunks_[next_]));
      std::ranges::copy(chunks_[next_++], buffer->data());
      return buffer;
    }

   private:
    const Chunks& chunks_;
    size_t next_ = 0;
  };

  Chunks chunks_;
};

// Has memory and spill files. The tape has the rest.
class LoneHost final : public TaskHost {
 public:
  explicit LoneHost(int64_t memory_limit) : free_(memory_limit) {}

  int64_t Acquire(int64_t bytes) override {
    const int64_t granted = std::min(bytes, free_);
    free_ -= granted;
    return granted;
  }

  void Release(int64_t bytes) noexcept override { free_ += bytes; }
  int64_t MaxOverdraft() const override { return INT64_MAX / 2; }
  void CheckCancelled() override {}
  int64_t BytesWantedBack() override { return 0; }
  std::unique_ptr<SpillFile> CreateSpillFile(int32_t /*node*/) override { return std::make_unique<SpillInMemory>(); }
  void WriteOutput(ByteSpan /*bytes*/) override {}

  std::unique_ptr<ChunkSource> OpenChunks(int32_t /*input*/) override { NotHere(); }
  std::unique_ptr<SplitSource> OpenSplits(int32_t /*input*/) override { NotHere(); }
  HostResult Evaluate(int32_t /*expression*/, ByteSpan /*rows*/, MemoryPool& /*pool*/) override { NotHere(); }
  void ConvertTimes(std::string_view /*rule*/, std::string_view /*zone*/, std::span<int64_t> /*values*/) override {
    NotHere();
  }
  std::string DefaultZone() override { NotHere(); }

 private:
  [[noreturn]] static void NotHere() { throw InternalError("a replay has asked its host for data"); }

  int64_t free_;
};

}  // namespace

Recording::Recording(const std::string& path, TaskHost& host, std::string_view plan, const TaskParameters& parameters)
    : tape_(path), host_(tape_, host) {
  std::ostringstream text;
  text << parameters.shared_tables.size() << ' ' << parameters.partition << ' '
       << parameters.first_round_robin_partition << ' ' << JavaPrintsShortestDigits();
  tape_.Write(kPlan, std::string(plan));
  tape_.Write(kParameters, text.str());
}

void Recording::SaveZones() {
  for (const std::string& name : TimeZone::KnownNames()) {
    tape_.Write(ZoneQuestion(name), Print(TimeZone::Find(name)->rules()));
  }
}

int64_t Replay(const std::string& path, int64_t memory_limit) {
  const auto tape = std::make_shared<PlayingTape>(path);
  TimeZone::SetSource([tape](std::string_view name) -> std::optional<ZoneRules> {
    if (!tape->Has(ZoneQuestion(name))) return std::nullopt;
    return ParseZone(tape->Take(ZoneQuestion(name)).value_or(""));
  });
  TaskParameters parameters;
  uint16_t tables = 0;
  bool prints_shortest = false;
  std::istringstream(tape->Take(kParameters).value_or("")) >> tables >> parameters.partition >>
      parameters.first_round_robin_partition >> prints_shortest;
  parameters.shared_tables.resize(tables);
  SetJavaPrintsShortestDigits(prints_shortest);

  LoneHost lone(memory_limit);
  TapedHost host(*tape, lone);
  Task task(host);
  BuildTask(tape->Take(kPlan).value_or(""), parameters, task);
  int64_t rows = 0;
  while (const std::optional<Batch> batch = task.Next()) rows += batch->rows;
  return rows;
}

}  // namespace stoker
