#pragma once

#include "expr/filter_order.h"
#include "ops/operator.h"

namespace stoker {

// Keeps the rows for which every conjunct is true. A conjunct sees only the rows that passed those before it.
class Filter final : public Operator {
 public:
  Filter(OperatorContext& context, Expressions conjuncts);

  void Push(Batch input) override;
  std::optional<Batch> Pull() override { return output_.Take(); }
  void OfferFilter(int32_t column, const ColumnFilterPtr& filter) override;

 private:
  Expressions conjuncts_;
  FilterOrder order_;
  PendingOutput output_;
};

}  // namespace stoker
