// Matching, extracting and replacing with regular expressions.

#include "functions/builtins.h"
#include "functions/regex_argument.h"
#include "text/ascii_classes.h"
#include "text/utf8.h"

namespace stoker {
namespace {

using Text = std::string_view;
using enum TypeKind;

// Whether there is a match, which is then the regex's current one. Empty if Spark is to be asked.
std::optional<bool> FindFirst(Regex* regex, const StringView& text) {
  bool is_found = false;
  const auto stop = [&] {
    is_found = true;
    return false;
  };
  if (regex == nullptr || !regex->ForEachMatch(text.view(), stop)) return std::nullopt;
  return is_found;
}

std::optional<Function> ResolveMatches(const Signature& signature) {
  if (!signature.Takes({kString, kString})) return std::nullopt;
  const RegexArgument patterns(signature, 1);
  if (patterns.is_declined()) return std::nullopt;
  const auto matches = [patterns](const StringView& text, const StringView& pattern) -> Outcome<int8_t> {
    const std::optional<bool> is_found = FindFirst(patterns.Find(pattern), text);
    if (!is_found) return kAskSpark;
    return int8_t{*is_found};
  };
  return Function{RowKernel<int8_t, StringView, StringView>(matches), patterns.may_be_invalid()};
}

std::optional<Function> ResolveExtract(const Signature& signature) {
  if (!signature.Takes({kString, kString, kInt})) return std::nullopt;
  const RegexArgument patterns(signature, 1);
  if (patterns.is_declined()) return std::nullopt;
  const auto extract = [patterns](const StringView& text, const StringView& pattern,
                                  int32_t group) -> Outcome<StringView> {
    Regex* regex = patterns.Find(pattern);
    const std::optional<bool> is_found = FindFirst(regex, text);
    if (!is_found || (*is_found && !regex->CanRead(group))) return kAskSpark;
    const std::optional<Text> captured = *is_found ? regex->Group(group) : std::nullopt;
    return captured ? ViewOfPart(*captured) : StringView{};
  };
  return Function{RowKernel<StringView, StringView, StringView, int32_t>(extract),
                  !patterns.SurelyHas(LiteralInt(signature, 2))};
}

bool AddEachCapture(StringLists& captures, Regex& regex, Text text, int32_t group) {
  bool is_readable = true;
  const auto add = [&] {
    is_readable = regex.CanRead(group);
    if (is_readable) captures.Add(regex.Group(group).value_or(text.substr(0, 0)));
    return is_readable;
  };
  return regex.ForEachMatch(text, add) && is_readable;
}

std::optional<Function> ResolveExtractAll(const Signature& signature) {
  if (!signature.Takes({kString, kString, kInt})) return std::nullopt;
  const RegexArgument patterns(signature, 1);
  if (patterns.is_declined()) return std::nullopt;
  const auto kernel = [patterns](Invocation& call) {
    const Reader<StringView> texts = call.arguments[0]->reader<StringView>();
    const Reader<StringView> sources = call.arguments[1]->reader<StringView>();
    const Reader<int32_t> groups = call.arguments[2]->reader<int32_t>();
    return CollectArrays(call, [&](StringLists& captures, int32_t row) {
      Regex* regex = patterns.Find(sources[row]);
      return regex != nullptr && AddEachCapture(captures, *regex, texts[row].view(), groups[row]);
    });
  };
  return Function{kernel, !patterns.SurelyHas(LiteralInt(signature, 2))};
}

// Spark ignores the group.
std::optional<Function> ResolvePosition(const Signature& signature) {
  if (!signature.Takes({kString, kString, kInt})) return std::nullopt;
  const RegexArgument patterns(signature, 1);
  if (patterns.is_declined()) return std::nullopt;
  const bool counts_chars = signature.Option("countsChars") == "true";
  const auto position = [patterns, counts_chars](const StringView& text,
                                                 const StringView& pattern) -> Outcome<int32_t> {
    Regex* regex = patterns.Find(pattern);
    const std::optional<bool> is_found = FindFirst(regex, text);
    if (!is_found) return kAskSpark;
    if (!*is_found) return 0;
    const Text passed = text.view().substr(0, regex->match_start());
    return static_cast<int32_t>(1 + CountCharacters(passed) + (counts_chars ? CountSupplementary(passed) : 0));
  };
  return Function{RowKernel<int32_t, StringView, StringView>(position), patterns.may_be_invalid()};
}

// Takes the digits after a dollar sign: the first, and more for as long as they name a group. -1 if there is none.
int32_t TakeGroupNumber(Text& replacement, int32_t group_count) {
  int32_t group = -1;
  for (; !replacement.empty() && ascii::IsDigit(replacement[0]); replacement.remove_prefix(1)) {
    const int32_t longer = std::max(group, 0) * 10 + (replacement[0] - '0');
    if (group >= 0 && longer > group_count) break;
    group = longer;
  }
  return group;
}

// As Matcher.appendReplacement. False for what that rejects, and for a reference by name.
bool AppendReplacement(std::string& target, const Regex& regex, Text replacement) {
  while (!replacement.empty()) {
    const char next = replacement[0];
    replacement.remove_prefix(1);
    if (next == '$') {
      const int32_t group = TakeGroupNumber(replacement, regex.group_count());
      if (!regex.CanRead(group)) return false;
      target += regex.Group(group).value_or("");
    } else if (next != '\\') {
      target += next;
    } else if (replacement.empty()) {
      return false;
    } else {
      target += replacement[0];
      replacement.remove_prefix(1);
    }
  }
  return std::ssize(target) <= kMaxWrittenBytes;
}

bool AppendReplacingAll(std::string& target, Regex& regex, Text text, Text replacement) {
  size_t copied = 0;
  bool is_replaced = true;
  const auto replace = [&] {
    target += text.substr(copied, regex.match_start() - copied);
    copied = regex.match_end();
    is_replaced = AppendReplacement(target, regex, replacement);
    return is_replaced;
  };
  if (!regex.ForEachMatch(text, replace) || !is_replaced) return false;
  target += text.substr(copied);
  return true;
}

bool AppendReplacingFrom(std::string& target, Regex& regex, Text text, Text replacement, int32_t position) {
  if (position < 1 || !IsValidUtf8(replacement)) return false;
  if (position == 1) return AppendReplacingAll(target, regex, text, replacement);
  const Text head = text.substr(0, SkipCharacters(text, 0, position - 1));
  // Versions of Spark count a supplementary character differently, and Java's $ looks before the region for a CR.
  if (!IsValidUtf8(head) || CountSupplementary(head) > 0 || head.ends_with('\r')) return false;
  target += head;
  return head.size() == text.size() || AppendReplacingAll(target, regex, text.substr(head.size()), replacement);
}

std::optional<Function> ResolveReplace(const Signature& signature) {
  if (!signature.Takes({kString, kString, kString, kInt})) return std::nullopt;
  const RegexArgument patterns(signature, 1);
  if (patterns.is_declined()) return std::nullopt;
  const auto replace = [patterns](std::string& target, const StringView& text, const StringView& pattern,
                                  const StringView& replacement, int32_t position) {
    Regex* regex = patterns.Find(pattern);
    return regex != nullptr && AppendReplacingFrom(target, *regex, text.view(), replacement.view(), position);
  };
  const std::optional<Text> replacement = LiteralText(signature, 2);
  const bool is_plain = replacement && replacement->find_first_of("$\\") == Text::npos;
  return Function{WriterKernel<StringView, StringView, StringView, int32_t>(replace),
                  patterns.may_be_invalid() || !is_plain || LiteralInt(signature, 3).value_or(0) < 1};
}

}  // namespace

void AddRegexes(FunctionRegistry& registry) {
  registry.Add("RLike", ResolveMatches);
  registry.Add("RegExpExtract", ResolveExtract);
  registry.Add("RegExpExtractAll", ResolveExtractAll);
  registry.Add("RegExpInStr", ResolvePosition);
  registry.Add("RegExpReplace", ResolveReplace);
}

}  // namespace stoker
