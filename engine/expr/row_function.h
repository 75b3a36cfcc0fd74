#pragma once

#include <optional>
#include <tuple>

#include "expr/function.h"

// Turns a function of one row into a kernel, by adding the loop, the encodings, and null for a null argument.

namespace stoker {

struct AskSpark {};
constexpr AskSpark kAskSpark;

// What a row function returns when it may also give std::nullopt, for null, or kAskSpark.
template <typename T>
struct Outcome {
  enum class State : uint8_t { kValue, kNull, kOdd };

  // NOLINTBEGIN(google-explicit-constructor)
  Outcome(T value) : value(value) {}
  Outcome(std::nullopt_t /*null*/) : state(State::kNull) {}
  Outcome(AskSpark /*odd*/) : state(State::kOdd) {}
  // NOLINTEND(google-explicit-constructor)

  T value{};
  State state = State::kValue;
};

// Null where any argument is, with the values still to be written.
MutableVectorPtr AllocateResult(const Invocation& call, Storage storage);

namespace internal {

template <typename Out, typename... In, typename RowFunction, size_t... Index>
VectorPtr MapRows(Invocation& call, RowFunction function, std::index_sequence<Index...> /*arguments*/) {
  const MutableVectorPtr result = AllocateResult(call, StorageOf<Out>());
  const std::tuple<Reader<In>...> readers{call.arguments[Index]->template reader<In>()...};
  StringArena* arena = nullptr;
  if constexpr (kIsString<Out>) {
    arena = &result->AddArena(call.pool);
    for (const VectorPtr& argument : call.arguments) result->RetainStringsOf(argument);
  }
  const auto compute = [&](int32_t row) -> Outcome<Out> {
    if constexpr (std::is_invocable_v<RowFunction, StringArena&, const In&...>) {
      return function(*arena, std::get<Index>(readers)[row]...);
    } else {
      return function(std::get<Index>(readers)[row]...);
    }
  };
  Out* values = result->mutable_values<Out>();
  const uint8_t* nulls = result->nulls();
  for (int32_t row = 0, rows = call.rows; row < rows; ++row) {
    if (nulls != nullptr && nulls[row] != 0) {
      values[row] = Out{};
      continue;
    }
    const Outcome<Out> outcome = compute(row);
    values[row] = outcome.value;
    if (outcome.state == Outcome<Out>::State::kNull) result->MutableNulls(call.pool)[row] = 1;
    if (outcome.state == Outcome<Out>::State::kOdd) call.odd_rows.PushBack(row);
  }
  return result;
}

}  // namespace internal

// `function` takes the values of a row, after a StringArena if it makes strings, and returns Out or Outcome<Out>.
// A string result may also point into an argument.
template <typename Out, typename... In, typename RowFunction>
VectorPtr MapRows(Invocation& call, RowFunction function) {
  return internal::MapRows<Out, In...>(call, std::move(function), std::index_sequence_for<In...>());
}

template <typename Out, typename... In, typename RowFunction>
Kernel RowKernel(const RowFunction& function) {
  return [copy = function](Invocation& call) { return MapRows<Out, In...>(call, copy); };
}

}  // namespace stoker
