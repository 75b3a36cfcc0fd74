#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/type.h"
#include "text/utf8.h"

namespace stoker {

// A table format finds a field by its id, and in a file that has no ids by any of these names.
struct TableField {
  int32_t id = 0;
  std::vector<std::string> names;
};

// By the number of the name in the request. Empty for files that belong to no table format.
using TableFields = std::vector<TableField>;

inline bool HaveNames(const TableFields& fields) {
  return std::ranges::any_of(fields, [](const TableField& field) { return !field.names.empty(); });
}

// Hands out the names of a request's columns and fields while their types are walked.
class FieldNames {
 public:
  FieldNames(std::span<const std::string> names, bool case_sensitive)
      : names_(names), case_sensitive_(case_sensitive) {}

  // The number of the next name.
  size_t position() const { return next_; }

  const std::string& Take() {
    Check(next_ < names_.size(), "a field has no name");
    return names_[next_++];
  }

  // Those of the fields within a type.
  void Skip(Type type) {
    if (!type.is_nested()) return;
    for (const Type child : type.children()) {
      if (type.kind == TypeKind::kStruct) Take();
      Skip(child);
    }
  }

  struct Match {
    std::optional<size_t> index;
    // False if the name is there twice, or if only Java's rules for letter case can say whether it is.
    bool is_certain;
  };

  Match Find(std::string_view name, std::span<const std::string_view> stored) const {
    const auto lower = [](char letter) { return letter >= 'A' && letter <= 'Z' ? letter + ('a' - 'A') : letter; };
    const auto matches = [&](std::string_view other) {
      return case_sensitive_ ? other == name : std::ranges::equal(other, name, {}, lower, lower);
    };
    const auto found = std::ranges::find_if(stored, matches);
    if (found == stored.end()) return {std::nullopt, case_sensitive_ || IsAscii(name)};
    return {found - stored.begin(), std::none_of(found + 1, stored.end(), matches)};
  }

  // `ids` are those of the stored fields, if the file has any.
  static Match Find(const TableField& field, std::span<const std::string_view> stored,
                    std::span<const std::optional<int32_t>> ids) {
    Match match{std::nullopt, true};
    for (size_t i = 0; i < stored.size(); ++i) {
      if (ids.empty() ? std::ranges::count(field.names, stored[i]) == 0 : ids[i] != field.id) continue;
      match = {i, !match.index};
    }
    return match;
  }

 private:
  std::span<const std::string> names_;
  bool case_sensitive_;
  size_t next_ = 0;
};

}  // namespace stoker
