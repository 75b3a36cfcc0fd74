#include "expr/dictionary_memo.h"

#include "core/copy.h"

namespace stoker {
namespace {

class DictionaryMemo final : public Expression {
 public:
  explicit DictionaryMemo(ExpressionPtr inner)
      : Expression(inner->type()), column_(*inner->traits().columns.begin()), inner_(std::move(inner)) {
    mutable_traits() = inner_->traits();
  }

  VectorPtr Evaluate(Evaluation& evaluation, const Selection& rows) override {
    const VectorPtr& input = evaluation.batch().columns[column_];
    if (!Pays(*input, rows.size())) return inner_->Evaluate(evaluation, rows);
    if (results_ == nullptr) {
      Batch entries{std::vector<VectorPtr>(column_ + 1), input->leaf()->size()};
      entries.columns[column_] = input->leaf();
      Evaluation on_entries(evaluation.context(), entries);
      const VectorPtr results = inner_->EvaluateAll(on_entries);
      // The entry that raises may belong to no row that Spark evaluates.
      has_failed_ = on_entries.error() != nullptr;
      if (has_failed_) return inner_->Evaluate(evaluation, rows);
      results_ = Flatten(evaluation.pool(), results);
    }
    if (results_->size() == 1) return Vector::Constant(results_, rows.size());
    return Vector::Dictionary(results_, input->indices().Pick(evaluation.pool(), rows));
  }

 private:
  // Once the rows that have come with a dictionary outnumber its entries.
  bool Pays(const Vector& input, int32_t rows) {
    if (has_failed_ || input.is_flat() || input.leaf()->size() > kMaxBatchRows) return false;
    if (input.leaf() != leaf_.lock()) {
      leaf_ = input.leaf();
      results_ = nullptr;
      rows_with_leaf_ = 0;
    }
    rows_with_leaf_ += rows;
    return rows_with_leaf_ > input.leaf()->size();
  }

  int32_t column_;
  ExpressionPtr inner_;
  std::weak_ptr<const Vector> leaf_;
  VectorPtr results_;
  int64_t rows_with_leaf_ = 0;
  bool has_failed_ = false;
};

}  // namespace

ExpressionPtr MemoizeOnDictionary(ExpressionPtr expression) {
  const ExpressionTraits& traits = expression->traits();
  if (traits.is_volatile || traits.is_cheap || traits.columns.size() != 1) return expression;
  return std::make_unique<DictionaryMemo>(std::move(expression));
}

}  // namespace stoker
