#include "ops/filter.h"

#include "core/stopwatch.h"

namespace stoker {

Filter::Filter(OperatorContext& context, Expressions conjuncts) : Operator(context), conjuncts_(std::move(conjuncts)) {
  for (const ExpressionPtr& conjunct : conjuncts_) order_.Add(conjunct->traits().can_fail);
}

void Filter::Push(Batch input) {
  Evaluation evaluation(context().expressions, input);
  Selection alive = Selection::All(input.rows);
  Stopwatch stopwatch;
  for (const int32_t conjunct : order_.order()) {
    const Selection passed = WhereTrue(pool(), conjuncts_[conjunct]->Evaluate(evaluation, alive));
    order_.Record(conjunct, alive.size(), passed.size(), stopwatch.Lap());
    alive = evaluation.BeforeError(alive.Pick(pool(), passed));
    if (alive.empty()) break;
  }
  order_.EndBatch();
  output_.Set(Select(pool(), input, alive), evaluation.error());
}

void Filter::OfferFilter(int32_t column, const ColumnFilterPtr& filter) {
  if (!AnyCanFail(conjuncts_)) input()->OfferFilter(column, filter);
}

}  // namespace stoker
