#include "ops/join_probe.h"

#include "core/copy.h"

namespace stoker {

JoinProbe::JoinProbe(OperatorContext& context, const JoinSpec& spec, std::shared_ptr<const JoinTable> table,
                     Array<uint8_t> build_matched)
    : context_(context),
      pool_(context.pool),
      spec_(spec),
      table_(std::move(table)),
      build_matched_(std::move(build_matched)),
      probe_matched_(context.pool) {}

void JoinProbe::Start(Batch probe, Array<uint8_t> probe_matched, bool is_last_table) {
  probe_ = std::move(probe);
  probe_matched_ = std::move(probe_matched);
  is_last_table_ = is_last_table;
  hits_ = table_->Find(pool_, PickColumns(probe_, spec_.probe_keys));
  next_hit_ = 0;
  next_unmatched_row_ = 0;
  has_batch_ = true;
}

Batch JoinProbe::Next() {
  if (error_) std::rethrow_exception(error_);
  const Pairs matches = ApplyCondition(NextCandidates());
  const int32_t count = matches.probe_rows.size();
  if (spec_.emits_unmatched_probe_rows() || spec_.emits_probe_rows_alone()) {
    for (int32_t i = 0; i < count; ++i) probe_matched_[matches.probe_rows[i]] = 1;
  }
  if (spec_.tracks_build_matches()) {
    for (int32_t i = 0; i < count; ++i) build_matched_[matches.build_rows[i]] = 1;
  }
  has_batch_ = error_ || next_hit_ < hits_.probe_rows.size();

  Batch output;
  if (spec_.emits_pairs()) {
    const bool has_unmatched = spec_.emits_unmatched_probe_rows() && is_last_table_ && !error_;
    output = Combine(has_unmatched ? AddUnmatchedProbeRows(matches) : matches, has_unmatched);
  } else if (spec_.emits_probe_rows_alone() && is_last_table_ && !has_batch_) {
    output = RowsByFlag(probe_, FlagVector(probe_matched_.data(), probe_.rows));
  }
  if (!has_batch_) probe_ = {};
  return output;
}

// When only the existence of a match counts, and it is known already.
bool JoinProbe::CanSkip(int32_t probe_row, int32_t key_id) const {
  if (spec_.emits_pairs()) return false;
  if (spec_.emits_probe_rows_alone()) return probe_matched_[probe_row] != 0;
  return spec_.condition == nullptr && build_matched_[table_->RowAt(table_->FirstPosition(key_id + 1) - 1)] != 0;
}

JoinProbe::Pairs JoinProbe::NextCandidates() {
  const int32_t hit_count = hits_.probe_rows.size();
  if (spec_.emits_probe_rows_alone() && spec_.condition == nullptr) {
    next_hit_ = hit_count;
    return {hits_.probe_rows, {}};
  }
  if (table_->is_unique()) {
    next_hit_ = hit_count;
    SelectionBuilder build_rows(pool_, hit_count);
    for (int32_t i = 0; i < hit_count; ++i) build_rows.rows()[i] = table_->RowAt(hits_.key_ids[i]);
    return {hits_.probe_rows, build_rows.Finish(hit_count)};
  }

  SelectionBuilder probe_builder(pool_, kBatchRows);
  SelectionBuilder build_builder(pool_, kBatchRows);
  int32_t* probe_rows = probe_builder.rows();
  int32_t* build_rows = build_builder.rows();
  int32_t count = 0;
  for (; next_hit_ < hit_count && count < kBatchRows; ++next_hit_, pairs_done_of_hit_ = 0) {
    const int32_t probe_row = hits_.probe_rows[next_hit_];
    const int32_t key_id = hits_.key_ids[next_hit_];
    if (CanSkip(probe_row, key_id)) continue;
    const int32_t first = table_->FirstPosition(key_id) + pairs_done_of_hit_;
    const int32_t left = table_->FirstPosition(key_id + 1) - first;
    const int32_t taken = std::min(left, kBatchRows - count);
    for (int32_t i = 0; i < taken; ++i, ++count) {
      probe_rows[count] = probe_row;
      build_rows[count] = table_->RowAt(first + i);
    }
    pairs_done_of_hit_ += taken;
    if (taken < left) break;
  }
  return {probe_builder.Finish(count), build_builder.Finish(count)};
}

JoinProbe::Pairs JoinProbe::ApplyCondition(const Pairs& pairs) {
  if (spec_.condition == nullptr || pairs.probe_rows.empty()) return pairs;
  const Batch combined = Combine(pairs, false);
  Evaluation evaluation(context_.expressions, combined);
  const Selection passed = evaluation.BeforeError(WhereTrue(pool_, spec_.condition->EvaluateAll(evaluation)));
  error_ = evaluation.error();
  if (error_ && spec_.emits_probe_rows_alone() && !passed.empty()) {
    // Spark stops at a row's first match, so an error in a later pair of that row is none. Go on from the next row.
    const int32_t failed_row = pairs.probe_rows[evaluation.good_rows()];
    if (pairs.probe_rows[passed[passed.size() - 1]] == failed_row) {
      error_ = nullptr;
      pairs_done_of_hit_ = 0;
      while (next_hit_ > 0 && hits_.probe_rows[next_hit_ - 1] >= failed_row) --next_hit_;
    }
  }
  return {pairs.probe_rows.Pick(pool_, passed), pairs.build_rows.Pick(pool_, passed)};
}

// In their places among the pairs, with -1 for a build row, as far as all candidates have been seen.
JoinProbe::Pairs JoinProbe::AddUnmatchedProbeRows(const Pairs& pairs) {
  const int32_t settled = has_batch_ ? hits_.probe_rows[next_hit_] : probe_.rows;
  const int64_t most = int64_t{pairs.probe_rows.size()} + settled - next_unmatched_row_;
  SelectionBuilder probe_rows(pool_, most);
  SelectionBuilder build_rows(pool_, most);
  int32_t count = 0;
  const auto add_unmatched_before = [&](int32_t end) {
    for (; next_unmatched_row_ < end; ++next_unmatched_row_) {
      probe_rows.rows()[count] = next_unmatched_row_;
      build_rows.rows()[count] = -1;
      count += probe_matched_[next_unmatched_row_] ^ 1;
    }
  };
  for (int32_t i = 0; i < pairs.probe_rows.size(); ++i) {
    add_unmatched_before(pairs.probe_rows[i]);
    probe_rows.rows()[count] = pairs.probe_rows[i];
    build_rows.rows()[count++] = pairs.build_rows[i];
  }
  add_unmatched_before(settled);
  const bool is_whole_batch = table_->is_unique() && count == probe_.rows;
  return {is_whole_batch ? Selection::All(count) : probe_rows.Finish(count), build_rows.Finish(count)};
}

Batch JoinProbe::Combine(const Pairs& pairs, bool has_unmatched) const {
  Batch output = Select(pool_, probe_, pairs.probe_rows);
  if (output.rows == 0) return {};
  if (has_unmatched) {
    for (const VectorPtr& column : table_->rows().columns) {
      output.columns.push_back(GatherOrNull(pool_, column, pairs.build_rows));
    }
  } else {
    std::ranges::move(Select(pool_, table_->rows(), pairs.build_rows).columns, std::back_inserter(output.columns));
  }
  return output;
}

VectorPtr JoinProbe::FlagVector(const uint8_t* flags, int32_t count) const {
  const MutableVectorPtr vector = Vector::Flat(pool_, TypeKind::kBoolean, count);
  std::copy_n(flags, count, vector->mutable_values<uint8_t>());
  return vector;
}

Batch JoinProbe::RowsByFlag(const Batch& rows, const VectorPtr& matched) const {
  if (spec_.kind == JoinKind::kProbeMark || spec_.kind == JoinKind::kBuildMark) {
    Batch marked = rows;
    marked.columns.push_back(matched);
    return marked;
  }
  const bool is_semi = spec_.kind == JoinKind::kProbeSemi || spec_.kind == JoinKind::kBuildSemi;
  return Select(pool_, rows,
                (is_semi ? Selection::Where : Selection::WhereNot)(pool_, matched->values<int8_t>(), rows.rows));
}

std::optional<Batch> JoinProbe::NextBuildRows() {
  const int32_t count = std::min(kBatchRows, table_->rows().rows - next_build_row_);
  if (count == 0) return std::nullopt;
  Batch rows = Slice(table_->rows(), next_build_row_, count);
  if (spec_.tracks_build_matches()) rows.columns.push_back(FlagVector(build_matched_.data() + next_build_row_, count));
  next_build_row_ += count;
  return rows;
}

std::optional<Batch> JoinProbe::NextBuildOutput() {
  std::optional<Batch> rows = spec_.tracks_build_matches() ? NextBuildRows() : std::nullopt;
  if (!rows) return std::nullopt;
  const VectorPtr matched = rows->columns.back();
  rows->columns.pop_back();
  Batch output = RowsByFlag(*rows, matched);
  if (spec_.emits_pairs()) {
    std::vector<VectorPtr> nulls;
    for (const Type type : spec_.probe_types) nulls.push_back(Vector::Constant(Vector::Null(pool_, type), output.rows));
    output.columns.insert(output.columns.begin(), nulls.begin(), nulls.end());
  }
  return output;
}

}  // namespace stoker
