#pragma once

#include "ops/window/window_function.h"

namespace stoker {

// Computes one measure over frames.
class FrameStates {
 public:
  virtual ~FrameStates() = default;

  // A row of the measure's state for each frame. The frames go on from those of the last call.
  virtual Batch Of(RowStore& store, std::span<const Range> frames) = 0;
};

// For frames that start with their partition: each adds its new rows to the state of the one before.
std::unique_ptr<FrameStates> MakeRunningStates(MemoryPool& pool, const WindowMeasure& measure);

// For any frames, each on its own. One that is longer than `longest_unsplit` costs the logarithm of its length.
std::unique_ptr<FrameStates> MakeSlidingStates(OperatorContext& context, const WindowMeasure& measure,
                                               int64_t longest_unsplit);

}  // namespace stoker
