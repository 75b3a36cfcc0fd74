#pragma once

#include "ops/operator.h"

namespace stoker {

class Project final : public Operator {
 public:
  Project(OperatorContext& context, Expressions expressions)
      : Operator(context), expressions_(std::move(expressions)) {}

  void Push(Batch input) override {
    Evaluation evaluation(context().expressions, input);
    Batch output = EvaluateEach(expressions_, evaluation, Selection::All(input.rows));
    if (evaluation.error()) output = Slice(output, 0, evaluation.good_rows());
    output_.Set(std::move(output), evaluation.error());
  }

  std::optional<Batch> Pull() override { return output_.Take(); }

  void OfferFilter(int32_t column, const ColumnFilterPtr& filter) override {
    const std::optional<int32_t> source = expressions_[column]->column();
    if (source && !AnyCanFail(expressions_)) input()->OfferFilter(*source, filter);
  }

 private:
  Expressions expressions_;
  PendingOutput output_;
};

}  // namespace stoker
