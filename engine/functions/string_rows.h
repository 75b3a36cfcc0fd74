#pragma once

#include <unordered_map>

#include "expr/registry.h"

// What the kernels of the string functions share.

namespace stoker {

// A longer result is left to Spark, which knows what to raise for one that Java cannot hold.
constexpr int64_t kMaxWrittenBytes = int64_t{64} << 20;

// For a stretch of an argument's value.
inline StringView ViewOfPart(std::string_view part) { return StringView::FromPadded(part.data(), part.size()); }

// MapRows for a string of unknown length. `write` appends it to an empty std::string, or gives false to ask Spark.
template <typename... In, typename Writer>
VectorPtr WriteRows(Invocation& call, Writer write) {
  std::string text;
  return MapRows<StringView, In...>(call, [&](StringArena& arena, const In&... values) -> Outcome<StringView> {
    text.clear();
    if (!write(text, values...)) return kAskSpark;
    return arena.Copy(text);
  });
}

template <typename... In, typename Writer>
Kernel WriterKernel(const Writer& write) {
  return [copy = write](Invocation& call) { return WriteRows<In...>(call, copy); };
}

// As FunctionRegistry::Add, for a function that may raise.
void AddFailing(FunctionRegistry& registry, const std::string& name, const std::vector<TypeKind>& arguments,
                const Kernel& kernel);

// Empty unless the argument is a literal that is not null.
std::optional<std::string_view> LiteralText(const Signature& signature, size_t argument);
std::optional<int32_t> LiteralInt(const Signature& signature, size_t argument);

// Whether the argument was a literal when the query was planned. Only then may a resolver decline its value.
bool IsPlannedLiteral(const Signature& signature, size_t argument);

// What the latest patterns of an argument compile to. `Compiled::Compile` is empty for one that is left to Spark.
template <typename Compiled>
class PatternCache {
 public:
  // Null for such a pattern. The result lasts until the next call.
  template <typename... Options>
  Compiled* Find(const StringView& pattern, Options... options) {
    if (last_ == nullptr || last_->first != pattern.view()) {
      if (entries_.size() == kMaxEntries) entries_.clear();
      const std::string key(pattern.view());
      const auto known = entries_.find(key);
      last_ = known != entries_.end() ? &*known : &*entries_.emplace(key, Compiled::Compile(key, options...)).first;
    }
    return last_->second ? &*last_->second : nullptr;
  }

 private:
  static constexpr size_t kMaxEntries = 128;

  std::unordered_map<std::string, std::optional<Compiled>> entries_;
  std::pair<const std::string, std::optional<Compiled>>* last_ = nullptr;
};

// Gathers stretches of an argument's values, as the members of one array or map a row.
class StringLists {
 public:
  explicit StringLists(MemoryPool& pool) : pool_(pool), members_(pool), nulls_(pool), offsets_(pool, 1, 0) {}

  void Add(std::string_view part) { members_.PushBack(ViewOfPart(part)); }
  void AddNull();

  std::span<const StringView> current_row() const { return members_.span().subspan(*(offsets_.end() - 1)); }
  void EndRow() { offsets_.PushBack(static_cast<int32_t>(members_.size())); }

  std::span<const int32_t> offsets() const { return offsets_.span(); }
  // It does not keep the argument alive.
  VectorPtr Members() const;

 private:
  MemoryPool& pool_;
  Array<StringView> members_;
  Array<int64_t> nulls_;
  Array<int32_t> offsets_;
};

// Runs a kernel that has already read the other arguments, which are literals, and whose nulls have a meaning.
VectorPtr WithFirstArgumentOnly(Invocation& call, const Kernel& kernel);

bool IsAnyArgumentNull(const Invocation& call, int32_t row);
void CopyArgumentNulls(const Invocation& call, Vector& result);

// A kernel's result of type array<string>. `fill` adds the elements of a row, or gives false to ask Spark.
VectorPtr CollectArrays(Invocation& call, const std::function<bool(StringLists&, int32_t row)>& fill);

}  // namespace stoker
