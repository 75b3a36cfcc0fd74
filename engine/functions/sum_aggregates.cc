// Counts and sums. Spark's avg is one of each.

#include "core/copy.h"
#include "core/decimal.h"
#include "core/simd.h"
#include "functions/builtins.h"

namespace stoker {
namespace {

// The rows in which no argument is null.
class Count final : public Accumulator {
 public:
  explicit Count(MemoryPool& pool) : pool_(pool), counts_(pool) {}

  void Resize(int32_t groups) override { counts_.Resize(groups, 0); }

  void Add(const Batch& arguments, const int32_t* groups) override {
    const Selection rows = RowsWithoutNulls(pool_, arguments);
    int64_t* counts = counts_.data();
    if (groups == nullptr) {
      counts[0] += rows.size();
      return;
    }
    for (int32_t i = 0, size = rows.size(); i < size; ++i) ++counts[groups[rows[i]]];
  }

  void AddRunning(const Batch& arguments, RunningSteps steps) override {
    const MutableVectorPtr counted = Vector::Flat(pool_, TypeKind::kBoolean, arguments.rows);
    auto* flags = counted->mutable_values<int8_t>();
    std::fill_n(flags, arguments.rows, 0);
    const Selection rows = RowsWithoutNulls(pool_, arguments);
    for (int32_t i = 0; i < rows.size(); ++i) flags[rows[i]] = 1;
    UpdateStates<int8_t>(*counted, steps, counts_.data(), [](int64_t& count, int8_t flag) { count += flag; });
  }

  void Merge(const Batch& states, const int32_t* groups) override {
    UpdateStates<int64_t>(*states.columns[0], groups, counts_.data(),
                          [](int64_t& count, int64_t more) { count += more; });
  }

  std::vector<VectorPtr> States(int32_t first_group, int32_t count) const override {
    const MutableVectorPtr counts = Vector::Flat(pool_, TypeKind::kLong, count);
    std::copy_n(counts_.data() + first_group, count, counts->mutable_values<int64_t>());
    return {counts};
  }

 private:
  MemoryPool& pool_;
  Array<int64_t> counts_;
};

// Of longs, doubles or intervals, and null for no values.
template <typename T>
class Sum final : public Accumulator {
 public:
  Sum(MemoryPool& pool, Type type, bool checked) : pool_(pool), type_(type), checked_(checked), states_(pool) {}

  void Resize(int32_t groups) override { states_.Resize(groups, State{}); }

  void Add(const Batch& arguments, const int32_t* groups) override { AddTo(arguments, groups); }
  void AddRunning(const Batch& arguments, RunningSteps steps) override { AddTo(arguments, steps); }
  void Merge(const Batch& states, const int32_t* groups) override { Add(states, groups); }

  std::vector<VectorPtr> States(int32_t first_group, int32_t count) const override {
    const MutableVectorPtr sums = Vector::Flat(pool_, type_, count);
    for (int32_t i = 0; i < count; ++i) {
      sums->mutable_values<T>()[i] = states_[first_group + i].sum;
      if (!states_[first_group + i].has_value) sums->MutableNulls(pool_)[i] = 1;
    }
    return {sums};
  }

 private:
  struct State {
    T sum;
    bool has_value;
  };

  void AddTo(const Batch& arguments, auto targets) {
    bool overflow = false;
    UpdateStates<T>(*arguments.columns[0], targets, states_.data(), [&](State& state, T value) {
      if constexpr (std::is_integral_v<T>) {
        overflow |= __builtin_add_overflow(state.sum, value, &state.sum);
      } else {
        state.sum += value;
      }
      state.has_value = true;
    });
    if (!overflow || !checked_) return;
    if (type_.kind != TypeKind::kLong) RaiseOnHost({{}, 1});
    throw UserError(ErrorKind::kArithmeticOverflow, "long overflow");
  }

  MemoryPool& pool_;
  Type type_;
  bool checked_;
  Array<State> states_;
};

// Of longs or intervals, with a state like that of a decimal sum.
template <typename T>
class TrySum final : public Accumulator {
 public:
  TrySum(MemoryPool& pool, Type type) : pool_(pool), type_(type), states_(pool) {}

  void Resize(int32_t groups) override { states_.Resize(groups, State{}); }

  void Add(const Batch& arguments, const int32_t* groups) override {
    UpdateStates<T>(*arguments.columns[0], groups, states_.data(), [](State& state, T value) { state.Add(value); });
  }

  void Merge(const Batch& states, const int32_t* groups) override {
    const Reader<T> sums = states.columns[0]->reader<T>();
    const Reader<int8_t> is_empty = states.columns[1]->reader<int8_t>();
    for (int32_t row = 0; row < states.rows; ++row) {
      if (is_empty[row] != 0) continue;
      State& state = states_[GroupOf(groups, row)];
      state.Add(sums[row]);
      state.has_overflowed |= sums.IsNull(row);
    }
  }

  std::vector<VectorPtr> States(int32_t first_group, int32_t count) const override {
    const MutableVectorPtr sums = Vector::Flat(pool_, type_, count);
    const MutableVectorPtr is_empty = Vector::Flat(pool_, TypeKind::kBoolean, count);
    for (int32_t i = 0; i < count; ++i) {
      const State& state = states_[first_group + i];
      sums->mutable_values<T>()[i] = state.sum;
      if (state.has_overflowed) sums->MutableNulls(pool_)[i] = 1;
      is_empty->mutable_values<int8_t>()[i] = int8_t{!state.has_value};
    }
    return {sums, is_empty};
  }

 private:
  struct State {
    T sum;
    bool has_value;
    bool has_overflowed;

    void Add(T value) {
      has_overflowed |= __builtin_add_overflow(sum, value, &sum);
      has_value = true;
    }
  };

  MemoryPool& pool_;
  Type type_;
  Array<State> states_;
};

// The state is Spark's: the sum, which is 0 for no values and null once it has overflowed, and "is empty".
// Spark checks a group's sum against its precision at each step. It keeps the sum of a window, or an ungrouped one,
// unbounded, and checks that only when it writes it to a row or makes the result.
class DecimalSum final : public Accumulator {
 public:
  DecimalSum(MemoryPool& pool, Type type, bool is_final, bool is_unbounded)
      : pool_(pool),
        type_(type),
        is_final_(is_final),
        is_unbounded_(is_unbounded),
        sums_(pool),
        flags_(pool),
        wide_sums_(pool),
        wraps_(pool) {}

  void Resize(int32_t groups) override {
    flags_.Resize(groups, 0);
    if (is_wide_) {
      wide_sums_.Resize(groups, 0);
      if (is_unbounded_) wraps_.Resize(groups, 0);
    } else {
      sums_.Resize(groups, kEmpty);
    }
  }

  void Add(const Batch& arguments, const int32_t* groups) override { AddValues(*arguments.columns[0], groups); }

  void AddRunning(const Batch& arguments, RunningSteps steps) override {
    const Vector& values = *arguments.columns[0];
    if (StaysNarrow(values)) {
      UpdateStates<int64_t>(values, steps, sums_.data(), kAddNarrow, kEmpty);
      return;
    }
    const VectorPtr wide = Widen(pool_, arguments.columns[0]);
    const Reader<Int128> reader = wide->reader<Int128>();
    const auto state = [this](int32_t group) { return std::tie(wide_sums_[group], flags_[group], wraps_[group]); };
    for (const RunningStep& step : steps) {
      if (step.restarts) state(0) = std::tuple(0, 0, 0);
      for (int32_t i = step.begin; i < step.end; ++i) {
        if (!reader.IsNull(i)) AddWide(0, reader[i]);
      }
      state(step.group) = state(0);
    }
  }

  void Merge(const Batch& states, const int32_t* groups) override {
    const Selection filled =
        Selection::WhereNot(pool_, Flatten(pool_, states.columns[1])->values<int8_t>(), states.rows);
    const VectorPtr sums = Select(pool_, states.columns[0], filled);
    const Array<int32_t> filled_groups(pool_, filled.size());
    for (int32_t i = 0; i < filled.size(); ++i) {
      filled_groups[i] = groups == nullptr ? 0 : groups[filled[i]];
      if (sums->IsNull(i)) flags_[filled_groups[i]] |= kHasValue | kOverflowed;
    }
    AddValues(*sums, groups == nullptr ? nullptr : filled_groups.data());
  }

  std::vector<VectorPtr> States(int32_t first_group, int32_t count) const override {
    const MutableVectorPtr sums = Vector::Flat(pool_, type_, count, Storage::kInt128);
    const MutableVectorPtr is_empty = Vector::Flat(pool_, TypeKind::kBoolean, count);
    for (int32_t i = 0; i < count; ++i) {
      const int32_t group = first_group + i;
      const bool narrow_has_value = !is_wide_ && sums_[group] != kEmpty;
      Int128 sum = is_wide_ ? wide_sums_[group] : narrow_has_value ? sums_[group] : 0;
      // Any number beyond 38 digits serves to raise Spark's error.
      const int32_t wraps = wraps_.empty() ? 0 : wraps_[group];
      if (wraps != 0) sum = wraps > 0 ? kPowersOfTen[kMaxPrecision] : -kPowersOfTen[kMaxPrecision];
      const bool is_checked_later = is_final_ && is_unbounded_ && type_.may_be_wide();
      const bool is_null =
          (flags_[group] & kOverflowed) != 0 || (!FitsPrecision(sum, type_.precision) && !is_checked_later);
      sums->mutable_values<Int128>()[i] = is_null ? 0 : sum;
      if (is_null) sums->MutableNulls(pool_)[i] = 1;
      is_empty->mutable_values<int8_t>()[i] = int8_t{!narrow_has_value && (flags_[group] & kHasValue) == 0};
    }
    return {NarrowIfPossible(pool_, sums), is_empty};
  }

 private:
  // A narrow sum never reaches this, since `headroom_` runs out first.
  static constexpr int64_t kEmpty = INT64_MIN;
  static constexpr uint8_t kHasValue = 1;
  static constexpr uint8_t kOverflowed = 2;

  static constexpr auto kAddNarrow = [](int64_t& sum, int64_t value) { sum = (sum == kEmpty ? 0 : sum) + value; };

  bool StaysNarrow(const Vector& values) {
    if (!is_wide_ && !TakeHeadroom(values)) WidenSums();
    return !is_wide_;
  }

  void AddValues(const Vector& values, const int32_t* groups) {
    is_unbounded_ |= groups == nullptr;
    if (StaysNarrow(values)) {
      UpdateStates<int64_t>(values, groups, sums_.data(), kAddNarrow);
      return;
    }
    VisitDecimal(values.storage(), [&]<typename T>() {
      const Reader<T> reader = values.reader<T>();
      for (int32_t i = 0, rows = values.size(); i < rows; ++i) {
        if (!reader.IsNull(i)) AddWide(groups == nullptr ? 0 : groups[i], reader[i]);
      }
    });
  }

  // Sums stay in 64 bits while the magnitudes of all values, added up, do.
  bool TakeHeadroom(const Vector& values) {
    if (values.is_wide()) return false;
    const Reader<int64_t> reader = values.reader<int64_t>();
    const uint64_t bound = Vectorized([=, rows = values.size()] {
      uint64_t bits = 0;
      for (int32_t i = 0; i < rows; ++i) bits |= static_cast<uint64_t>(reader[i] ^ (reader[i] >> 63));
      return bits + 1;
    });
    headroom_ -= Int128{bound} * values.size();
    return headroom_ > 0;
  }

  void WidenSums() {
    is_wide_ = true;
    wide_sums_.Resize(sums_.size());
    if (is_unbounded_) wraps_.Resize(sums_.size(), 0);
    for (int64_t group = 0; group < sums_.size(); ++group) {
      wide_sums_[group] = sums_[group] == kEmpty ? 0 : sums_[group];
      if (sums_[group] != kEmpty) flags_[group] |= kHasValue;
    }
    sums_.Free();
  }

  void AddWide(int32_t group, Int128 value) {
    const bool wrapped = __builtin_add_overflow(wide_sums_[group], value, &wide_sums_[group]);
    flags_[group] |= kHasValue;
    if (is_unbounded_) {
      if (wrapped) wraps_[group] += value > 0 ? 1 : -1;
    } else if (wrapped || !FitsPrecision(wide_sums_[group], type_.precision)) {
      flags_[group] |= kOverflowed;
    }
  }

  MemoryPool& pool_;
  Type type_;
  bool is_final_;
  bool is_unbounded_;
  bool is_wide_ = false;
  Int128 headroom_ = INT64_MAX;
  Array<int64_t> sums_;
  Array<uint8_t> flags_;
  Array<Int128> wide_sums_;
  // How often an unbounded wide sum has passed 128 bits upward, less how often downward.
  Array<int32_t> wraps_;
};

template <typename T>
AggregateFunction ResolveIntegerSum(const Signature& signature) {
  const Type type = signature.result;
  if (signature.Option("mode") == "TRY") {
    return {{type, TypeKind::kBoolean}, [=](MemoryPool& pool) { return std::make_unique<TrySum<T>>(pool, type); }};
  }
  const bool checked = signature.is_ansi() || type.kind != TypeKind::kLong;
  return {{type}, [=](MemoryPool& pool) { return std::make_unique<Sum<T>>(pool, type, checked); }};
}

std::optional<AggregateFunction> ResolveSum(const Signature& signature) {
  const Type type = signature.result;
  const bool is_final = signature.Option("final") == "true";
  const bool is_unbounded = signature.Option("unbounded") == "true";
  if (type.is_decimal()) {
    return AggregateFunction{{type, TypeKind::kBoolean}, [=](MemoryPool& pool) {
                               return std::make_unique<DecimalSum>(pool, type, is_final, is_unbounded);
                             }};
  }
  if (type.kind == TypeKind::kYearMonthInterval) return ResolveIntegerSum<int32_t>(signature);
  if (type.kind == TypeKind::kLong || type.kind == TypeKind::kDayTimeInterval) {
    return ResolveIntegerSum<int64_t>(signature);
  }
  if (type.kind != TypeKind::kDouble) return std::nullopt;
  return AggregateFunction{{type}, [=](MemoryPool& pool) { return std::make_unique<Sum<double>>(pool, type, false); }};
}

}  // namespace

void AddSumAggregates(FunctionRegistry& registry) {
  registry.AddAggregate("Sum", [](const Signature& signature) {
    std::optional<AggregateFunction> sum = ResolveSum(signature);
    if (sum) sum->can_run = signature.Option("mode") != "TRY";
    return sum;
  });
  registry.AddAggregate("Count", [](const Signature&) {
    return AggregateFunction{.state_types = {TypeKind::kLong},
                             .create = [](MemoryPool& pool) { return std::make_unique<Count>(pool); },
                             .can_run = true};
  });
}

}  // namespace stoker
