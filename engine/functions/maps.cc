#include "expr/element_equality.h"
#include "expr/elements.h"
#include "functions/builtins.h"

namespace stoker {
namespace {

using enum TypeKind;

// Makes a map of each row's entries. Spark gets the rows with a null key, and with a key twice unless the last wins.
class MapMaker {
 public:
  MapMaker(Invocation& call, bool last_wins)
      : call_(call), last_wins_(last_wins), states_(call.pool, call.rows, State::kOrdinary) {}

  void SetNull(int32_t row) { states_[row] = State::kNull; }
  void AskSpark(int32_t row) { states_[row] = State::kOdd; }

  void SetNullWhereAnArgumentIs() {
    for (int32_t row = 0; row < call_.rows; ++row) {
      if (AnyIsNull(call_.arguments, row)) SetNull(row);
    }
  }

  // The values of a row start at its entry of `value_offsets`.
  VectorPtr Make(const Elements& keys, const Array<int32_t>& value_offsets, const VectorPtr& values) {
    MemoryPool& pool = call_.pool;
    const Array<int32_t> first = FindFirstEqual(pool, keys);
    const Array<uint8_t> has_odd_float = FindOddFloats(pool, keys);
    const Array<int32_t> value_of_key(pool, first.size());
    Picks key_picks(pool);
    Picks value_picks(pool);
    for (int32_t row = 0; row < call_.rows; ++row) {
      const int32_t begin = keys.offsets[row];
      const int32_t end = states_[row] == State::kOrdinary ? keys.offsets[row + 1] : begin;
      for (int32_t i = begin; i < end; ++i) {
        if (has_odd_float[row] != 0 || keys.values->IsNull(i) || (first[i] != i && !last_wins_)) AskSpark(row);
        value_of_key[first[i]] = value_offsets[row] + (i - begin);
      }
      for (int32_t i = begin; i < end; ++i) {
        if (first[i] != i) continue;
        key_picks.Add(i);
        value_picks.Add(value_of_key[i]);
      }
      key_picks.EndRow();
    }
    return Finish(
        PackMap(pool, call_.result, key_picks.offsets(), key_picks.From(keys.values), value_picks.From(values)));
  }

 private:
  enum class State : uint8_t { kOrdinary, kNull, kOdd };

  VectorPtr Finish(const MutableVectorPtr& maps) {
    for (int32_t row = 0; row < call_.rows; ++row) {
      if (states_[row] == State::kNull) maps->MutableNulls(call_.pool)[row] = 1;
      if (states_[row] == State::kOdd) call_.odd_rows.PushBack(row);
    }
    return maps;
  }

  Invocation& call_;
  bool last_wins_;
  Array<State> states_;
};

// The arguments are all the keys, and then all the values.
VectorPtr Create(Invocation& call, MapMaker& maker) {
  const size_t size = call.arguments.size() / 2;
  const Elements keys = Interleave(call.pool, call.result.child(0), call.arguments.first(size), call.rows);
  const Elements values = Interleave(call.pool, call.result.child(1), call.arguments.last(size), call.rows);
  return maker.Make(keys, values.offsets, values.values);
}

VectorPtr FromArrays(Invocation& call, MapMaker& maker) {
  const Reader<StringView> key_arrays = call.arguments[0]->reader<StringView>();
  const Reader<StringView> value_arrays = call.arguments[1]->reader<StringView>();
  for (int32_t row = 0; row < call.rows; ++row) {
    if (SizeOfArray(key_arrays, row) != SizeOfArray(value_arrays, row)) maker.AskSpark(row);
  }
  maker.SetNullWhereAnArgumentIs();
  const Elements values = UnpackArray(call.pool, call.arguments[1]);
  return maker.Make(UnpackArray(call.pool, call.arguments[0]), values.offsets, values.values);
}

VectorPtr FromEntries(Invocation& call, MapMaker& maker) {
  Elements entries = UnpackArray(call.pool, call.arguments[0]);
  maker.SetNullWhereAnArgumentIs();
  for (int32_t row = 0; row < call.rows; ++row) {
    for (int32_t i = entries.offsets[row]; i < entries.offsets[row + 1]; ++i) {
      if (entries.values->IsNull(i)) maker.SetNull(row);
    }
  }
  const Elements keys{std::move(entries.offsets), UnpackField(call.pool, entries.values, 0)};
  return maker.Make(keys, keys.offsets, UnpackField(call.pool, entries.values, 1));
}

VectorPtr Concat(Invocation& call, MapMaker& maker) {
  std::vector<VectorPtr> key_arrays;
  std::vector<VectorPtr> value_arrays;
  for (const VectorPtr& maps : call.arguments) {
    key_arrays.push_back(MapKeys(call.pool, maps));
    value_arrays.push_back(MapValues(call.pool, maps));
  }
  maker.SetNullWhereAnArgumentIs();
  const Elements values = JoinArrays(call.pool, value_arrays);
  return maker.Make(JoinArrays(call.pool, key_arrays), values.offsets, values.values);
}

VectorPtr ToEntries(Invocation& call) {
  const auto [offsets, keys, values] = UnpackMap(call.pool, call.arguments[0]);
  const VectorPtr entries = PackStruct(call.pool, call.result.child(0), {{keys, values}, keys->size()});
  return WithNullsOf(call.pool, call.arguments, PackArray(call.pool, call.result, offsets.span(), entries));
}

std::optional<Function> Making(const Signature& signature, const Schema& arguments,
                               VectorPtr (*make)(Invocation&, MapMaker&),
                               ArgumentOrder order = ArgumentOrder::kUntilNull) {
  if (arguments.empty() || signature.arguments != arguments || !IsOrdered(signature.result.child(0))) {
    return std::nullopt;
  }
  const auto kernel = [make, last_wins = signature.Option("duplicates") == "LAST_WIN"](Invocation& call) {
    MapMaker maker(call, last_wins);
    return make(call, maker);
  };
  return Function{.kernel = kernel, .can_fail = true, .order = order};
}

}  // namespace

void AddMaps(FunctionRegistry& registry) {
  registry.Add("CreateMap", [](const Signature& signature) {
    Schema arguments(signature.arguments.size() / 2, signature.result.child(0));
    arguments.resize(signature.arguments.size(), signature.result.child(1));
    return Making(signature, arguments, Create, ArgumentOrder::kAll);
  });
  registry.Add("MapConcat", [](const Signature& signature) {
    return Making(signature, Schema(signature.arguments.size(), signature.result), Concat);
  });
  registry.Add("MapEntries", {kMap}, ToEntries);
  registry.Add("MapFromArrays", [](const Signature& signature) {
    const Type map = signature.result;
    return Making(signature, {Type::ArrayOf(map.child(0)), Type::ArrayOf(map.child(1))}, FromArrays);
  });
  registry.Add("MapFromEntries", [](const Signature& signature) {
    return Making(signature, {Type::ArrayOf(Type::StructOf(signature.result.children()))}, FromEntries);
  });
  registry.Add("MapKeys", {kMap}, [](Invocation& call) { return MapKeys(call.pool, call.arguments[0]); });
  registry.Add("MapValues", {kMap}, [](Invocation& call) { return MapValues(call.pool, call.arguments[0]); });
}

}  // namespace stoker
