// Makes one string of a nested value whose members are strings. For a cast, the planner has cast the members first.

#include "expr/elements.h"
#include "functions/builtins.h"

namespace stoker {
namespace {

using enum TypeKind;

// Collects the text of one row.
class Text {
 public:
  explicit Text(MemoryPool& pool) : bytes_(pool, 0) {}

  void Add(std::string_view text) { std::ranges::copy(text, bytes_.Extend(std::ssize(text))); }
  void Add(const StringView& text) { Add(text.view()); }

  StringView MoveTo(StringArena& arena) {
    CheckValueSize(bytes_.size());
    const StringView text = arena.Copy(StringView(bytes_.data(), bytes_.size()));
    bytes_.Clear();
    return text;
  }

 private:
  Array<char> bytes_;
};

// Null elements are left out if there is no replacement.
void Join(const ArrayView& array, const StringView& delimiter, const StringView* replacement, Text& text) {
  bool is_first = true;
  for (int32_t i = 0; i < array.size(); ++i) {
    if (array.IsNull(i) && replacement == nullptr) continue;
    if (!std::exchange(is_first, false)) text.Add(delimiter);
    text.Add(array.IsNull(i) ? *replacement : array.Get<StringView>(i));
  }
}

VectorPtr JoinSkippingNulls(Invocation& call) {
  Text text(call.pool);
  return MapRows<StringView, StringView, StringView>(
      call, [&](StringArena& arena, const StringView& array, const StringView& delimiter) {
        Join(ArrayView(array), delimiter, nullptr, text);
        return text.MoveTo(arena);
      });
}

// The replacement is the first argument, since Spark evaluates it first.
VectorPtr JoinReplacingNulls(Invocation& call) {
  Text text(call.pool);
  return MapRows<StringView, StringView, StringView, StringView>(
      call,
      [&](StringArena& arena, const StringView& replacement, const StringView& array, const StringView& delimiter) {
        Join(ArrayView(array), delimiter, &replacement, text);
        return text.MoveTo(arena);
      });
}

// The legacy form has square brackets around everything, and nothing for a null.
class Printer {
 public:
  Printer(Type type, bool is_legacy) : type_(type), is_legacy_(is_legacy) {}

  VectorPtr operator()(Invocation& call) const {
    Text text(call.pool);
    return MapRows<StringView, StringView>(call, [&](StringArena& arena, const StringView& value) {
      const std::string_view brackets = type_.kind == kArray || is_legacy_ ? "[]" : "{}";
      text.Add(brackets.substr(0, 1));
      if (type_.kind == kArray) AddList(ArrayView(value), ArrayView(value).size(), text);
      if (type_.kind == kStruct) AddList(StructView(value, type_), std::ssize(type_.children()), text);
      if (type_.kind == kMap) AddEntries(MapView(value), text);
      text.Add(brackets.substr(1));
      return text.MoveTo(arena);
    });
  }

 private:
  template <typename View>
  void AddMember(const View& members, int32_t index, std::string_view space, Text& text) const {
    if (members.IsNull(index) && is_legacy_) return;
    text.Add(space);
    text.Add(members.IsNull(index) ? StringView("null") : members.template Get<StringView>(index));
  }

  template <typename View>
  void AddList(const View& members, int64_t size, Text& text) const {
    for (int32_t i = 0; i < size; ++i) {
      if (i > 0) text.Add(",");
      AddMember(members, i, i > 0 ? " " : "", text);
    }
  }

  void AddEntries(const MapView& map, Text& text) const {
    for (int32_t i = 0; i < map.keys().size(); ++i) {
      if (i > 0) text.Add(", ");
      AddMember(map.keys(), i, "", text);
      text.Add(" ->");
      AddMember(map.values(), i, " ", text);
    }
  }

  Type type_;
  bool is_legacy_;
};

std::optional<Function> ResolveJoin(const Signature& signature) {
  const Type strings = Type::ArrayOf(kString);
  if (signature.arguments == Schema{strings, kString}) return Function{JoinSkippingNulls};
  if (signature.arguments == Schema{kString, strings, kString}) return Function{JoinReplacingNulls};
  return std::nullopt;
}

std::optional<Function> ResolvePrint(const Signature& signature) {
  const Type type = signature.arguments[0];
  if (!type.is_nested() || type.children() != Schema(type.children().size(), kString)) return std::nullopt;
  return Function{Printer(type, signature.Option("legacy") == "true")};
}

}  // namespace

void AddNestedText(FunctionRegistry& registry) {
  registry.Add("ArrayJoin", ResolveJoin);
  registry.Add("NestedToString", ResolvePrint);
}

}  // namespace stoker
