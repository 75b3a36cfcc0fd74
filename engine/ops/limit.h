#pragma once

#include "ops/operator.h"

namespace stoker {

// Drops the first `offset` rows, and passes on the next `count`.
class Limit final : public Operator {
 public:
  Limit(OperatorContext& context, int64_t offset, int64_t count) : Operator(context), offset_(offset), count_(count) {}

  void Push(Batch input) override {
    const auto dropped = static_cast<int32_t>(std::min<int64_t>(offset_, input.rows));
    const auto kept = static_cast<int32_t>(std::min<int64_t>(count_, input.rows - dropped));
    offset_ -= dropped;
    count_ -= kept;
    output_.Set(Slice(input, dropped, kept));
  }

  std::optional<Batch> Pull() override { return output_.Take(); }
  bool IsSatisfied() const override { return count_ == 0; }

 private:
  int64_t offset_;
  int64_t count_;
  PendingOutput output_;
};

}  // namespace stoker
