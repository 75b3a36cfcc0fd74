#include "formats/parquet/schema_match.h"

#include "text/utf8.h"

namespace stoker::parquet {
namespace {

constexpr int32_t kMaxDepth = 200;

struct Node {
  const SchemaElement* element;
  size_t first_leaf;
  Levels levels;
  std::vector<Node> children;

  bool is_repeated() const { return element->repetition == Repetition::kRepeated; }
  bool is_group() const { return !children.empty(); }
};

// The footer lists the schema depth first.
class TreeBuilder {
 public:
  explicit TreeBuilder(std::span<const SchemaElement> elements) : rest_(elements) {}

  Node Next(Levels above, int32_t depth) {
    CheckFile(!rest_.empty() && depth < kMaxDepth, "the schema is malformed");
    Node node{&rest_.front(), leaves_, above, {}};
    rest_ = rest_.subspan(1);
    if (depth > 0 && node.is_repeated()) ++node.levels.repetition;
    if (depth > 0 && node.element->repetition != Repetition::kRequired) ++node.levels.definition;
    for (int32_t i = 0; i < node.element->children; ++i) node.children.push_back(Next(node.levels, depth + 1));
    if (!node.is_group() && node.element->type) ++leaves_;
    return node;
  }

 private:
  std::span<const SchemaElement> rest_;
  size_t leaves_ = 0;
};

bool EqualIgnoringAsciiCase(std::string_view left, std::string_view right) {
  const auto lower = [](char letter) { return letter >= 'A' && letter <= 'Z' ? letter + ('a' - 'A') : letter; };
  return std::ranges::equal(left, right, {}, lower, lower);
}

class Matcher {
 public:
  Matcher(const ReadRequest& request, std::vector<Column>& columns)
      : names_(request.names), case_sensitive_(request.case_sensitive), columns_(columns) {}

  bool is_understood() const { return is_understood_; }

  std::vector<Field> MatchByName(const Node& group, const Schema& types) {
    std::vector<Field> fields;
    for (size_t i = 0; i < types.size() && is_understood_; ++i) {
      const std::string& name = TakeName();
      const auto has_name = [&](const Node& child) {
        return case_sensitive_ ? child.element->name == name : EqualIgnoringAsciiCase(child.element->name, name);
      };
      const auto child = std::ranges::find_if(group.children, has_name);
      const bool is_missing = child == group.children.end();
      // Whether a column is missing, or spelled in another case, is for Java's rules to say if it is not ASCII.
      Require(std::ranges::count_if(group.children, has_name) <= 1 &&
              (!is_missing || case_sensitive_ || IsAscii(name)));
      if (is_missing) SkipNames(types[i]);
      fields.push_back(is_missing ? Field{types[i]} : MatchSingle(*child, types[i]));
    }
    return fields;
  }

 private:
  bool Require(bool holds) { return is_understood_ &= holds; }

  const std::string& TakeName() {
    Check(next_name_ < names_.size(), "a field has no name");
    return names_[next_name_++];
  }

  void SkipNames(Type type) {
    if (!type.is_nested()) return;
    for (const Type child : type.children()) {
      if (type.kind == TypeKind::kStruct) TakeName();
      SkipNames(child);
    }
  }

  Field MatchSingle(const Node& node, Type type) {
    if (!node.is_repeated()) return Match(node, type);
    // A repeated field that nothing marks as a list is a list that is never null.
    if (!Require(type.kind == TypeKind::kArray)) return {type};
    return Collection(type, node.levels.definition - 1, node, {Match(node, type.child(0))});
  }

  // The node's own repetition is accounted for.
  Field Match(const Node& node, Type type) {
    if (!Require(node.is_group() == type.is_nested())) return {type};
    if (type.kind == TypeKind::kStruct) return MatchStruct(node, type);
    if (type.is_nested()) return type.kind == TypeKind::kArray ? MatchList(node, type) : MatchMap(node, type);
    columns_.push_back({*node.element, type, MakePlainDecoder(*node.element, type), node.first_leaf, node.levels});
    Require(columns_.back().decode != nullptr);
    return {type, columns_.size() - 1, node.levels.definition};
  }

  Field MatchStruct(const Node& node, Type type) {
    const size_t first_column = columns_.size();
    Require(node.element->annotation == Annotation::kNone);
    Field field{type, first_column, node.levels.definition, {}, MatchByName(node, type.children())};
    // With none of its fields in the file, Spark's versions differ on whether the struct is null.
    Require(columns_.size() > first_column);
    return field;
  }

  Field MatchList(const Node& node, Type type) {
    const Node& entry = node.children[0];
    if (!Require(node.element->annotation == Annotation::kList && node.children.size() == 1 && entry.is_repeated()))
      return {type};
    // In the older layouts the repeated field is the element itself.
    const std::string_view name = entry.element->name;
    const bool is_element =
        entry.children.size() != 1 || name == "array" || name == std::string(node.element->name) + "_tuple";
    Require(is_element || !entry.children[0].is_repeated());
    return Collection(type, node.levels.definition, entry,
                      {Match(is_element ? entry : entry.children[0], type.child(0))});
  }

  Field MatchMap(const Node& node, Type type) {
    const Node& entry = node.children[0];
    if (!Require(node.element->annotation == Annotation::kMap && node.children.size() == 1 && entry.is_repeated() &&
                 entry.children.size() == 2 && entry.children[0].element->repetition == Repetition::kRequired)) {
      return {type};
    }
    return Collection(type, node.levels.definition, entry,
                      {MatchSingle(entry.children[0], type.child(0)), MatchSingle(entry.children[1], type.child(1))});
  }

  static Field Collection(Type type, int32_t defined_at, const Node& entry, std::vector<Field> members) {
    const std::optional<size_t> column = members[0].column;
    return {type, column, static_cast<uint8_t>(defined_at), entry.levels, std::move(members)};
  }

  const std::vector<std::string>& names_;
  size_t next_name_ = 0;
  bool case_sensitive_;
  std::vector<Column>& columns_;
  bool is_understood_ = true;
};

}  // namespace

std::optional<SchemaMatch> MatchSchema(const Footer& footer, const ReadRequest& request) {
  SchemaMatch match;
  Matcher matcher(request, match.columns);
  match.fields = matcher.MatchByName(TreeBuilder(footer.schema).Next({}, 0), request.types);
  if (!matcher.is_understood()) return std::nullopt;
  return match;
}

}  // namespace stoker::parquet
