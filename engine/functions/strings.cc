#include "functions/builtins.h"
#include "text/like_pattern.h"
#include "text/search.h"
#include "text/utf8.h"

namespace stoker {
namespace {

template <typename Test>
Kernel StringTest(Test test) {
  return RowKernel<int8_t, StringView, StringView>(
      [=](const StringView& text, const StringView& part) { return int8_t{test(text.view(), part.view())}; });
}

// Positions count from 1, and from the end when negative.
Outcome<StringView> Substring(const StringView& string, int32_t position, int32_t length) {
  const std::string_view text = string.view();
  const bool ascii = IsAscii(text);
  if (!ascii && !IsValidUtf8(text)) return kAskSpark;
  const int64_t characters = ascii ? std::ssize(text) : CountCharacters(text);
  const int64_t start = position < 0 ? characters + position : std::max(position - 1, 0);
  const int64_t first = std::clamp<int64_t>(start, 0, characters);
  const int64_t count = std::clamp(start + length, first, characters) - first;
  if (ascii) return StringView(text.data() + first, count);
  const size_t begin = SkipCharacters(text, 0, first);
  return StringView(text.data() + begin, SkipCharacters(text, begin, count) - begin);
}

Outcome<int32_t> Length(const StringView& text) {
  if (!IsValidUtf8(text.view())) return kAskSpark;
  return static_cast<int32_t>(CountCharacters(text.view()));
}

// Flips the case of the ASCII letters from `First` on. Other scripts follow rules of the JVM and of ICU.
template <char First>
Outcome<StringView> ChangeCase(StringArena& arena, const StringView& text) {
  if (!IsAscii(text.view())) return kAskSpark;
  char* changed = arena.Allocate(text.size());
  std::ranges::transform(text.view(), changed,
                         [](char letter) { return letter >= First && letter < First + 26 ? letter ^ 0x20 : letter; });
  return StringView(changed, text.size());
}

template <bool Left, bool Right>
StringView TrimSpaces(const StringView& string) {
  std::string_view text = string.view();
  while (Left && text.starts_with(' ')) text.remove_prefix(1);
  while (Right && text.ends_with(' ')) text.remove_suffix(1);
  return StringView(text);
}

VectorPtr Concat(Invocation& call) {
  const MutableVectorPtr result = AllocateResult(call, Storage::kString);
  StringArena& arena = result->AddArena(call.pool);
  std::vector<Reader<StringView>> parts;
  for (const VectorPtr& argument : call.arguments) parts.push_back(argument->reader<StringView>());
  auto* strings = result->mutable_values<StringView>();
  for (int32_t row = 0; row < call.rows; ++row) {
    strings[row] = StringView{};
    if (result->IsNull(row)) continue;
    int64_t size = 0;
    for (const Reader<StringView>& part : parts) size += part[row].size();
    if (size > INT32_MAX) {
      call.odd_rows.PushBack(row);
      continue;
    }
    char* begin = arena.Allocate(size);
    char* end = begin;
    for (const Reader<StringView>& part : parts) end = std::ranges::copy(part[row].view(), end).out;
    strings[row] = StringView(begin, size);
  }
  return result;
}

std::optional<Function> ResolveLike(const Signature& signature) {
  const VectorPtr& literal = signature.literals[1];
  const std::string_view escape = signature.Option("escapeChar");
  if (literal == nullptr || literal->IsNull(0) || escape.size() != 1) return std::nullopt;
  const std::optional<LikePattern> pattern = LikePattern::Compile(literal->values<StringView>()[0].view(), escape[0]);
  if (!pattern) return std::nullopt;
  return Function{[pattern = *pattern](Invocation& call) {
    return MapRows<int8_t, StringView>(call, [&](const StringView& text) -> Outcome<int8_t> {
      if (pattern.counts_characters() && !IsValidUtf8(text.view())) return kAskSpark;
      return int8_t{pattern.Matches(text.view())};
    });
  }};
}

}  // namespace

void AddStrings(FunctionRegistry& registry) {
  using enum TypeKind;
  using Text = std::string_view;
  registry.Add("StartsWith", {kString, kString},
               StringTest([](Text text, Text part) { return text.starts_with(part); }));
  registry.Add("EndsWith", {kString, kString}, StringTest([](Text text, Text part) { return text.ends_with(part); }));
  registry.Add("Contains", {kString, kString},
               StringTest([](Text text, Text part) { return FindPadded(text, part) != Text::npos; }));
  registry.Add("Like", ResolveLike);
  registry.Add("Substring", {kString, kInt, kInt}, RowKernel<StringView, StringView, int32_t, int32_t>(Substring));
  registry.Add("Length", {kString}, RowKernel<int32_t, StringView>(Length));
  registry.Add("Upper", {kString}, RowKernel<StringView, StringView>(ChangeCase<'a'>));
  registry.Add("Lower", {kString}, RowKernel<StringView, StringView>(ChangeCase<'A'>));
  registry.Add("StringTrim", {kString}, RowKernel<StringView, StringView>(TrimSpaces<true, true>));
  registry.Add("StringTrimLeft", {kString}, RowKernel<StringView, StringView>(TrimSpaces<true, false>));
  registry.Add("StringTrimRight", {kString}, RowKernel<StringView, StringView>(TrimSpaces<false, true>));
  registry.Add("Concat", [](const Signature& signature) -> std::optional<Function> {
    if (!signature.result.is_string_or_binary()) return std::nullopt;
    return Function{.kernel = Concat, .order = ArgumentOrder::kAll};
  });
  // Reading a CHAR column pads it with spaces.
  registry.Add("CharVarcharCodegenUtils.readSidePadding", {kString, kInt},
               RowKernel<StringView, StringView, int32_t>(
                   [](StringArena& arena, const StringView& text, int32_t length) -> Outcome<StringView> {
                     if (!IsValidUtf8(text.view())) return kAskSpark;
                     const int64_t missing = length - CountCharacters(text.view());
                     if (missing <= 0) return text;
                     char* padded = arena.Allocate(text.size() + missing);
                     std::fill_n(std::ranges::copy(text.view(), padded).out, missing, ' ');
                     return StringView(padded, text.size() + missing);
                   }));
}

}  // namespace stoker
