#pragma once

#include "core/range_predicate.h"
#include "expr/expression.h"
#include "expr/function.h"
#include "ops/row_order.h"
#include "plan/messages.h"

namespace stoker {

// By anchor.
using FunctionNames = std::map<uint32_t, std::string_view>;

// Builds the expressions of one operator.
class ExpressionReader {
 public:
  // A plan's field i has type input[i], and is column i of the batch unless `columns` says otherwise.
  ExpressionReader(MemoryPool& pool, const FunctionNames& names, Schema input, std::vector<int32_t> columns = {})
      : pool_(pool), names_(names), input_(std::move(input)), columns_(std::move(columns)) {}

  ExpressionPtr Read(const substrait_Expression* expression) const;
  Expressions ReadArguments(std::span<const substrait_FunctionArgument* const> arguments) const;

  // The arguments of a "Conjunction", and none for null.
  Expressions ReadConjuncts(const substrait_Expression* conjunction) const;

  // As much of a condition as statistics can refute.
  RangePredicate ReadRangePredicate(const substrait_Expression* condition) const;

 private:
  ExpressionPtr ReadCall(const substrait_Expression_ScalarFunction* call) const;
  RangePredicate ReadColumnTest(std::string_view name, Expressions arguments) const;

  MemoryPool& pool_;
  const FunctionNames& names_;
  Schema input_;
  std::vector<int32_t> columns_;
};

Signature MakeSignature(const Expressions& arguments, const substrait_Type* result,
                        std::span<const substrait_FunctionOption* const> options);

// The keys are fields.
std::vector<SortKey> ReadSortKeys(std::span<const substrait_SortField* const> sorts);

}  // namespace stoker
