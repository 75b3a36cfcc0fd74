#pragma once

#include "expr/expression.h"

namespace stoker {

// An expression of some parameters and of the batch around it. It is evaluated on batches of its own, in which the
// parameters come after the captured columns.
class Lambda {
 public:
  // `outer_columns` has, for each column of the body before the parameters, its column in the batch around.
  Lambda(ExpressionPtr body, std::vector<int32_t> outer_columns, size_t parameters);

  // The body's value for each row of `arguments`, and null from an error on. It is not a constant vector.
  // `owners` has the row of the evaluation's batch that each belongs to, and never descends.
  VectorPtr Apply(Evaluation& evaluation, const Selection& owners, const std::vector<VectorPtr>& arguments);

  size_t parameters() const { return parameters_; }

  // With the columns of the batch around.
  const ExpressionTraits& traits() const { return traits_; }

 private:
  Batch BatchOf(const Evaluation& evaluation, const Selection& owners, const std::vector<VectorPtr>& arguments,
                int32_t offset, int32_t size) const;

  ExpressionPtr body_;
  std::vector<int32_t> outer_columns_;
  size_t parameters_;
  ExpressionTraits traits_;
  int64_t batches_ = 0;
};

}  // namespace stoker
