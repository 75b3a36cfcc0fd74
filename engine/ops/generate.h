#pragma once

#include "core/nested.h"
#include "ops/operator.h"

namespace stoker {

// Repeats each row for each member of its last column, in whose place it outputs the member: the element of an array,
// or the key and the value of a map. A long there is only a number of repeats.
class Generate final : public Operator {
 public:
  // If `is_outer`, a row with no members comes out once, with nulls. The position goes before the member.
  Generate(OperatorContext& context, Schema input, bool is_outer, bool has_position)
      : Operator(context),
        input_types_(std::move(input)),
        is_outer_(is_outer),
        has_position_(has_position),
        counts_(context.pool) {}

  Schema output_types() const;

  void Push(Batch input) override;
  std::optional<Batch> Pull() override;
  void OfferFilter(int32_t column, const ColumnFilterPtr& filter) override;

 private:
  void SetCounts(const Array<int32_t>& offsets);

  Schema input_types_;
  bool is_outer_;
  bool has_position_;

  Batch input_;
  Array<int64_t> counts_;
  std::vector<VectorPtr> members_;
  int32_t row_ = 0;
  int64_t position_ = 0;
  int32_t next_member_ = 0;
};

}  // namespace stoker
