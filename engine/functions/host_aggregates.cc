// The aggregates that only Spark can compute. A group's state is an array of items, each a row of arguments or a state
// of Spark's. The host's expression folds such an array into one item.

#include "core/copy.h"
#include "functions/builtins.h"
#include "functions/value_lists.h"

namespace stoker {
namespace {

constexpr int64_t kBytesBeforeFolding = 2 * kMegabyte;

// A shorter list may well be smaller than the state that it would become.
constexpr int64_t kShortestFoldedList = 16 * kKilobyte;

class HostAggregate final : public Accumulator {
 public:
  HostAggregate(MemoryPool& pool, Type item)
      : pool_(pool), item_(item), lists_(std::make_unique<ValueLists>(pool, item)) {}

  void Resize(int32_t groups) override { lists_->Resize(groups); }

  void Add(const Batch& arguments, const int32_t* groups) override {
    lists_->Append(arguments.columns[0], groups);
    bytes_added_ += FlatBytes(arguments);
    // Waiting for the lists to double keeps the work linear when folding does not shrink them.
    if (bytes_added_ > std::max(kBytesBeforeFolding, bytes_kept_)) FoldLongLists();
  }

  void Merge(const Batch& states, const int32_t* groups) override {
    const Elements parts = UnpackArray(pool_, states.columns[0]);
    Add({{parts.values}, parts.values->size()}, GroupsOfElements(pool_, groups, parts).data());
  }

  std::vector<VectorPtr> States(int32_t first_group, int32_t count) const override {
    return {Pack(lists_->Read(first_group, count))};
  }

  int64_t StateBytes(int32_t group) const override { return lists_->Bytes(group); }

 private:
  VectorPtr Pack(const Elements& lists) const {
    return PackArray(pool_, Type::ArrayOf(item_), lists.offsets.span(), lists.values);
  }

  bool IsLong(int32_t group) const { return lists_->size(group) > 1 && lists_->Bytes(group) >= kShortestFoldedList; }

  // Only a copy of all lists frees the memory of the folded ones.
  void FoldLongLists() {
    bytes_kept_ += std::exchange(bytes_added_, 0);
    const Selection long_lists = SelectIf(pool_, lists_->groups(), [this](int32_t group) { return IsLong(group); });
    if (long_lists.empty()) return;
    auto kept = std::make_unique<ValueLists>(pool_, item_);
    kept->Resize(lists_->groups());
    bytes_kept_ = 0;
    for (int32_t group = 0; group < lists_->groups(); ++group) {
      const Elements list = lists_->Read(group, 1);
      const VectorPtr items = IsLong(group) ? host()(item_, {{Pack(list)}, 1}) : list.values;
      kept->Append(items, Array<int32_t>(pool_, items->size(), group).data());
      bytes_kept_ += kept->Bytes(group);
    }
    lists_ = std::move(kept);
  }

  MemoryPool& pool_;
  Type item_;
  std::unique_ptr<ValueLists> lists_;
  int64_t bytes_kept_ = 0;
  int64_t bytes_added_ = 0;
};

}  // namespace

void AddHostAggregates(FunctionRegistry& registry) {
  registry.AddAggregate("jvm", [](const Signature& signature) {
    const Type item = signature.result;
    return AggregateFunction{.state_types = {Type::ArrayOf(item)},
                             .create = [=](MemoryPool& pool) { return std::make_unique<HostAggregate>(pool, item); },
                             .states_grow = true};
  });
}

}  // namespace stoker
