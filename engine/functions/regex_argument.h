#pragma once

#include "functions/string_rows.h"
#include "text/regex.h"

namespace stoker {

// An argument that is a regular expression. Nothing is compiled before the first row.
class RegexArgument {
 public:
  RegexArgument(const Signature& signature, size_t argument) {
    if (const std::optional<std::string_view> literal = LiteralText(signature, argument)) {
      const std::optional<RegexTranslation> translation = TranslateRegex(*literal);
      if (translation) literal_groups_ = std::ssize(translation->is_exact_group);
      is_declined_ = !translation && IsPlannedLiteral(signature, argument);
    }
  }

  // Every row would go to Spark.
  bool is_declined() const { return is_declined_; }

  // Whether the pattern is known to be valid, and to have this group.
  bool SurelyHas(std::optional<int32_t> group) const { return group && *group >= 0 && *group < literal_groups_; }
  bool may_be_invalid() const { return !SurelyHas(0); }

  // Null for a pattern that is left to Spark.
  Regex* Find(const StringView& pattern) const { return cache_->Find(pattern); }

 private:
  std::shared_ptr<PatternCache<Regex>> cache_ = std::make_shared<PatternCache<Regex>>();
  int64_t literal_groups_ = 0;
  bool is_declined_ = false;
};

}  // namespace stoker
