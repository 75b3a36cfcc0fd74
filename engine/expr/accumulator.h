#pragma once

#include "core/batch.h"
#include "expr/function.h"

namespace stoker {

// The states of one aggregate function, for all groups. A state goes in and out as the columns of Spark's own
// aggregation buffer, so that either half of an aggregate can run in Spark. Making the result from a state is an
// ordinary expression.
class Accumulator {
 public:
  virtual ~Accumulator() = default;

  // Only grows.
  virtual void Resize(int32_t groups) = 0;

  // `groups` has the group of each row, and is null when there is only group 0.
  virtual void Add(const Batch& arguments, const int32_t* groups) = 0;
  virtual void Merge(const Batch& states, const int32_t* groups) = 0;

  virtual std::vector<VectorPtr> States(int32_t first_group, int32_t count) const = 0;
};

struct AggregateFunction {
  Schema state_types;
  std::function<std::unique_ptr<Accumulator>(MemoryPool&)> create;
};

// Calls `update(state, value)` for each value that is not null.
template <typename T, typename State, typename Update>
void UpdateStates(const Vector& column, const int32_t* groups, State* states, Update update) {
  const Reader<T> values = column.reader<T>();
  const int32_t rows = column.size();
  if (groups == nullptr) {
    State state = states[0];
    for (int32_t i = 0; i < rows; ++i) {
      if (!values.IsNull(i)) update(state, values[i]);
    }
    states[0] = state;
  } else if (values.nulls == nullptr) {
    for (int32_t i = 0; i < rows; ++i) update(states[groups[i]], values[i]);
  } else {
    for (int32_t i = 0; i < rows; ++i) {
      if (!values.IsNull(i)) update(states[groups[i]], values[i]);
    }
  }
}

}  // namespace stoker
