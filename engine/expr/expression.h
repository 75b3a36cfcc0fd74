#pragma once

#include <map>
#include <set>

#include "core/batch.h"
#include "core/host.h"

namespace stoker {

// What the expressions of one operator share.
struct ExpressionContext {
  MemoryPool& pool;
  TaskHost& host;

  // Rows that Spark evaluated.
  int64_t host_rows = 0;
  // What calls have allocated for strings and nested values, which may be far more than their input.
  int64_t long_value_bytes = 0;
};

class Expression;

// The evaluation of some expressions on one batch.
// An error does not stop it. It is recorded, and what was computed for the rows before the earliest one holds.
class Evaluation {
 public:
  Evaluation(ExpressionContext& context, const Batch& batch)
      : context_(context), batch_(batch), good_rows_(batch.rows) {}

  ExpressionContext& context() const { return context_; }
  MemoryPool& pool() const { return context_.pool; }
  const Batch& batch() const { return batch_; }

  // Of two errors in one row the first stands, which is the one that Spark meets.
  void Fail(int32_t row, std::exception_ptr error) {
    if (row >= good_rows_) return;
    good_rows_ = row;
    error_ = std::move(error);
  }

  int32_t good_rows() const { return good_rows_; }
  const std::exception_ptr& error() const { return error_; }

  // Those of the ascending `rows` that come before the error.
  Selection BeforeError(const Selection& rows) const;

  void ThrowIfFailed() const {
    if (error_) std::rethrow_exception(error_);
  }

  // What a shared expression has given so far, with a place for each row of the batch.
  struct Known {
    VectorPtr values;
    // Empty when all rows were evaluated at once.
    Array<uint8_t> is_missing;
  };
  Known& KnownOf(const Expression& shared) {
    return known_.try_emplace(&shared, nullptr, Array<uint8_t>(pool())).first->second;
  }

 private:
  ExpressionContext& context_;
  const Batch& batch_;
  int32_t good_rows_;
  std::exception_ptr error_;
  std::map<const Expression*, Known> known_;
};

struct ExpressionTraits {
  // Also set for what is not deterministic: neither may run on a row that Spark would not give it.
  bool can_fail = false;
  bool is_cheap = true;
  // It is not deterministic, or Spark evaluates it and it may have effects. It gets each row that Spark gives it.
  bool is_volatile = false;
  std::set<int32_t> columns;

  void Include(const ExpressionTraits& child) {
    can_fail |= child.can_fail;
    is_cheap &= child.is_cheap;
    is_volatile |= child.is_volatile;
    columns.insert(child.columns.begin(), child.columns.end());
  }
};

class Expression {
 public:
  explicit Expression(Type type) : type_(type) {}
  virtual ~Expression() = default;

  // One value for each of the batch's `rows`, which ascend and are not empty.
  virtual VectorPtr Evaluate(Evaluation& evaluation, const Selection& rows) = 0;

  VectorPtr EvaluateAll(Evaluation& evaluation) {
    return Evaluate(evaluation, Selection::All(evaluation.batch().rows));
  }

  Type type() const { return type_; }
  const ExpressionTraits& traits() const { return traits_; }

  // The column, if the expression is nothing else.
  virtual std::optional<int32_t> column() const { return std::nullopt; }

  // A vector of one row, if the expression is a literal.
  virtual VectorPtr literal() const { return nullptr; }

 protected:
  ExpressionTraits& mutable_traits() { return traits_; }

 private:
  Type type_;
  ExpressionTraits traits_;
};

using ExpressionPtr = std::unique_ptr<Expression>;
using Expressions = std::vector<ExpressionPtr>;

ExpressionPtr MakeColumn(Type type, int32_t column);
ExpressionPtr MakeLiteral(VectorPtr value);

// A column for each expression.
Batch EvaluateEach(const Expressions& expressions, Evaluation& evaluation, const Selection& rows);

Schema TypesOf(const Expressions& expressions);
bool AnyCanFail(const Expressions& expressions);

// The positions at which a boolean vector is true.
Selection WhereTrue(MemoryPool& pool, const VectorPtr& booleans);

}  // namespace stoker
