#pragma once

#include "hash/join_table.h"
#include "ops/operator.h"

namespace stoker {

// A part of a join's condition that compares an expression of one side with one of the other.
struct Inequality {
  ExpressionPtr probe;
  ExpressionPtr build;
  bool build_is_greater;
};

// Finds the rows of a key that may satisfy all inequalities, and skips blocks of those that cannot. It compares only
// leading words, so the condition still has to be evaluated.
// The rows of each key are sorted by the first inequality. Each level has the greatest words of blocks of the one
// below.
class InequalityIndex {
 public:
  // Null if an operand raises: whether Spark meets that row depends on the pairs.
  static std::unique_ptr<InequalityIndex> Build(OperatorContext& context, std::span<const Inequality> inequalities,
                                                const JoinTable& table);

  InequalityIndex(OperatorContext& context, std::span<const Inequality> inequalities)
      : context_(context), inequalities_(inequalities), rows_(context.pool), probe_words_(context.pool) {}

  void StartProbe(const Batch& probe);

  // The first position from this one on that may match, or else one at or past `end`. A key has the same positions
  // as in the table, but its rows in another order.
  int32_t NextCandidate(int32_t probe_row, int32_t position, int32_t end) const;
  int32_t RowAt(int32_t position) const { return rows_[position]; }

 private:
  // For each row, a word for each inequality, such that a build row needs at least the probe row's. False on an error.
  bool AppendWords(const Batch& rows, bool is_build, Array<uint64_t>& words) const;
  void SortKeyRows(const JoinTable& table, const Array<uint64_t>& words);
  void AddLevels();

  int64_t width() const { return std::ssize(inequalities_); }

  OperatorContext& context_;
  std::span<const Inequality> inequalities_;
  Array<int32_t> rows_;
  std::vector<Array<uint64_t>> levels_;
  Array<uint64_t> probe_words_;
};

}  // namespace stoker
