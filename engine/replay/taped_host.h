#pragma once

#include "core/host.h"
#include "replay/tape.h"

namespace stoker {

// Passes all data from the host through a tape. Memory, spill files and output stay the host's own business.
class TapedHost final : public TaskHost {
 public:
  TapedHost(Tape& tape, TaskHost& host) : tape_(tape), host_(host) {}

  int64_t Acquire(int64_t bytes) override { return host_.Acquire(bytes); }
  void Release(int64_t bytes) noexcept override { host_.Release(bytes); }
  int64_t MaxOverdraft() const override { return host_.MaxOverdraft(); }
  std::string Name() const override { return host_.Name(); }
  void CheckCancelled() override { host_.CheckCancelled(); }
  int64_t BytesWantedBack() override { return host_.BytesWantedBack(); }
  std::unique_ptr<SpillFile> CreateSpillFile(int32_t node) override { return host_.CreateSpillFile(node); }
  void WriteOutput(ByteSpan bytes) override { host_.WriteOutput(bytes); }

  std::unique_ptr<ChunkSource> OpenChunks(int32_t input) override;
  std::unique_ptr<SplitSource> OpenSplits(int32_t input) override;
  HostResult Evaluate(int32_t expression, ByteSpan argument_rows, MemoryPool& pool) override;
  void ConvertTimes(std::string_view rule, std::string_view argument, std::span<int64_t> values) override;
  std::string DefaultZone() override;

 private:
  Tape& tape_;
  TaskHost& host_;
};

}  // namespace stoker
