// Looking for one string in another, and LIKE.

#include "functions/builtins.h"
#include "functions/string_rows.h"
#include "text/like_pattern.h"
#include "text/search.h"
#include "text/utf8.h"

namespace stoker {
namespace {

using Text = std::string_view;

template <typename Test>
void AddTest(FunctionRegistry& registry, const std::string& name, const std::string& binary_name, Test test) {
  const Kernel kernel = RowKernel<int8_t, StringView, StringView>(
      [=](const StringView& text, const StringView& part) { return int8_t{test(text.view(), part.view())}; });
  registry.Add(name, {TypeKind::kString, TypeKind::kString}, kernel);
  registry.Add(binary_name, {TypeKind::kBinary, TypeKind::kBinary}, kernel);
}

// Counts characters from 1. An empty part is at 1 wherever the search starts.
Outcome<int32_t> Locate(int32_t start, const StringView& part, const StringView& string) {
  if (start < 1) return 0;
  if (part.size() == 0) return 1;
  const Text text = string.view();
  const size_t from = SkipCharacters(text, 0, start - 1);
  const size_t found = FindPadded(text, part.view(), from);
  const Text passed = text.substr(0, found == Text::npos ? from : found);
  if (!IsValidUtf8(passed)) return kAskSpark;
  return found == Text::npos ? 0 : static_cast<int32_t>(CountCharacters(passed) + 1);
}

Outcome<int32_t> Instr(const StringView& text, const StringView& part) { return Locate(1, part, text); }

// A null start gives 0.
VectorPtr LocateFromStart(Invocation& call) {
  const Reader<int32_t> starts = call.arguments[0]->reader<int32_t>();
  const Reader<StringView> parts = call.arguments[1]->reader<StringView>();
  const Reader<StringView> texts = call.arguments[2]->reader<StringView>();
  const MutableVectorPtr result = Vector::Flat(call.pool, call.result, call.rows);
  for (int32_t row = 0; row < call.rows; ++row) {
    int32_t& position = result->mutable_values<int32_t>()[row] = 0;
    if (starts.IsNull(row)) continue;
    if (parts.IsNull(row) || texts.IsNull(row)) {
      result->MutableNulls(call.pool)[row] = 1;
      continue;
    }
    const Outcome<int32_t> found = Locate(starts[row], parts[row], texts[row]);
    position = found.value;
    if (found.state == Outcome<int32_t>::State::kOdd) call.odd_rows.PushBack(row);
  }
  return result;
}

int32_t FindInSet(const StringView& word, const StringView& set) {
  Text rest = set.view();
  for (int32_t number = 1;; ++number) {
    const size_t comma = FindPadded(rest, ",");
    if (rest.substr(0, comma) == word.view()) return number;
    if (comma == Text::npos) return 0;
    rest.remove_prefix(comma + 1);
  }
}

Outcome<int8_t> IsLike(const StringView& text, const LikePattern& pattern) {
  if (pattern.counts_characters() && !IsValidUtf8(text.view())) return kAskSpark;
  return int8_t{pattern.Matches(text.view())};
}

Kernel LikeEachRowsPattern(char escape) {
  return [escape, cache = std::make_shared<PatternCache<LikePattern>>()](Invocation& call) {
    return MapRows<int8_t, StringView, StringView>(call, [&](const StringView& text, const StringView& source) {
      const LikePattern* pattern = cache->Find(source, escape);
      return pattern == nullptr ? Outcome<int8_t>(kAskSpark) : IsLike(text, *pattern);
    });
  };
}

std::optional<Function> ResolveLike(const Signature& signature) {
  const Text escape = signature.Option("escapeChar");
  if (!signature.Takes({TypeKind::kString, TypeKind::kString}) || escape.size() != 1) return std::nullopt;
  const std::optional<Text> literal = LiteralText(signature, 1);
  const std::optional<LikePattern> pattern = literal ? LikePattern::Compile(*literal, escape[0]) : std::nullopt;
  if (!pattern) return Function{.kernel = LikeEachRowsPattern(escape[0]), .can_fail = true};
  return Function{[pattern = *pattern](Invocation& call) {
    return MapRows<int8_t, StringView>(call, [&](const StringView& text) { return IsLike(text, pattern); });
  }};
}

// LIKE ANY, LIKE ALL and their negations.
struct LikeSeveral {
  bool is_any;
  bool is_negated;
  std::vector<LikePattern> patterns;
  bool has_null = false;

  Outcome<int8_t> Test(const StringView& text) const {
    for (const LikePattern& pattern : patterns) {
      const Outcome<int8_t> is_like = IsLike(text, pattern);
      if (is_like.state == Outcome<int8_t>::State::kOdd) return kAskSpark;
      const bool holds = (is_like.value != 0) != is_negated;
      if (holds == is_any) return int8_t{is_any};
    }
    if (has_null) return std::nullopt;
    return int8_t{!is_any};
  }

  VectorPtr operator()(Invocation& call) const {
    return WithFirstArgumentOnly(call,
                                 RowKernel<int8_t, StringView>([&](const StringView& text) { return Test(text); }));
  }
};

void AddLikeSeveral(FunctionRegistry& registry, const std::string& name, bool is_any, bool is_negated) {
  registry.Add(name, [=](const Signature& signature) -> std::optional<Function> {
    if (std::ranges::count(signature.arguments, TypeKind::kString, &Type::kind) != std::ssize(signature.arguments)) {
      return std::nullopt;
    }
    LikeSeveral like{is_any, is_negated};
    for (size_t i = 1; i < signature.arguments.size(); ++i) {
      if (signature.literals[i] == nullptr) return std::nullopt;
      if (const std::optional<Text> source = LiteralText(signature, i)) {
        std::optional<LikePattern> pattern = LikePattern::Compile(*source, '\\');
        if (!pattern) return std::nullopt;
        like.patterns.push_back(*std::move(pattern));
      } else {
        like.has_null = true;
      }
    }
    return Function{std::move(like)};
  });
}

}  // namespace

void AddStringSearch(FunctionRegistry& registry) {
  using enum TypeKind;
  AddTest(registry, "StartsWith", "ByteArrayMethods.startsWith",
          [](Text text, Text part) { return text.starts_with(part); });
  AddTest(registry, "EndsWith", "ByteArrayMethods.endsWith", [](Text text, Text part) { return text.ends_with(part); });
  AddTest(registry, "Contains", "ByteArrayMethods.contains",
          [](Text text, Text part) { return FindPadded(text, part) != Text::npos; });
  registry.Add("StringInstr", {kString, kString}, RowKernel<int32_t, StringView, StringView>(Instr));
  registry.Add("StringLocate", {kInt, kString, kString}, LocateFromStart);
  registry.Add("FindInSet", {kString, kString}, RowKernel<int32_t, StringView, StringView>(FindInSet));
  registry.Add("Like", ResolveLike);
  AddLikeSeveral(registry, "LikeAll", /*is_any=*/false, /*is_negated=*/false);
  AddLikeSeveral(registry, "LikeAny", /*is_any=*/true, /*is_negated=*/false);
  AddLikeSeveral(registry, "NotLikeAll", /*is_any=*/false, /*is_negated=*/true);
  AddLikeSeveral(registry, "NotLikeAny", /*is_any=*/true, /*is_negated=*/true);
}

}  // namespace stoker
