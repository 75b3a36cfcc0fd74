#include "text/regex.h"

#include <pcre2.h>

#include "text/search.h"
#include "text/utf8.h"

namespace stoker {
namespace {

// Beyond these, a row is left to Java.
constexpr uint32_t kMaxMatchSteps = 1'000'000;
constexpr uint32_t kMaxHeapKilobytes = 1024;

// Machine code does not pay for a pattern that changes with every row.
constexpr int64_t kSearchesBeforeJit = 16;

template <typename T>
using PcreObject = std::unique_ptr<T, void (*)(T*)>;

}  // namespace

class Regex::Program {
 public:
  explicit Program(const std::string& pattern) {
    int error = 0;
    PCRE2_SIZE error_offset = 0;
    code_.reset(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(pattern.data()), pattern.size(), PCRE2_UTF, &error,
                              &error_offset, nullptr));
    if (code_ == nullptr || limits_ == nullptr) return;
    pcre2_set_match_limit(limits_.get(), kMaxMatchSteps);
    pcre2_set_heap_limit(limits_.get(), kMaxHeapKilobytes);
    match_.reset(pcre2_match_data_create_from_pattern(code_.get(), nullptr));
  }

  bool is_compiled() const { return match_ != nullptr; }

  // Gives PCRE2's status.
  int Match(std::string_view valid_text, size_t from) {
    if (++searches_ == kSearchesBeforeJit) is_jitted_ = pcre2_jit_compile(code_.get(), PCRE2_JIT_COMPLETE) == 0;
    const auto match = is_jitted_ ? pcre2_jit_match : pcre2_match;
    status_ = match(code_.get(), reinterpret_cast<PCRE2_SPTR>(valid_text.data()), valid_text.size(), from,
                    PCRE2_NO_UTF_CHECK, match_.get(), limits_.get());
    return status_;
  }

  // The start and the end of a group of the last match, or null.
  const PCRE2_SIZE* Bounds(int32_t group) const {
    const PCRE2_SIZE* bounds = pcre2_get_ovector_pointer(match_.get()) + 2 * group;
    return group >= status_ || bounds[0] == PCRE2_UNSET ? nullptr : bounds;
  }

 private:
  PcreObject<pcre2_code> code_{nullptr, pcre2_code_free};
  PcreObject<pcre2_match_context> limits_{pcre2_match_context_create(nullptr), pcre2_match_context_free};
  PcreObject<pcre2_match_data> match_{nullptr, pcre2_match_data_free};
  int64_t searches_ = 0;
  bool is_jitted_ = false;
  int status_ = 0;
};

std::optional<Regex> Regex::Compile(std::string_view java_pattern) {
  std::optional<RegexTranslation> translation = TranslateRegex(java_pattern);
  if (!translation) return std::nullopt;
  std::unique_ptr<Program> program;
  if (translation->literal.empty()) {
    program = std::make_unique<Program>(translation->pattern);
    if (!program->is_compiled()) return std::nullopt;
  }
  return Regex(*std::move(translation), std::move(program));
}

Regex::Regex(RegexTranslation translation, std::unique_ptr<Program> program)
    : translation_(std::move(translation)), program_(std::move(program)) {}

Regex::Regex(Regex&& other) noexcept = default;
Regex::~Regex() = default;

bool Regex::Start(std::string_view text) {
  using enum RegexTranslation::Repertoire;
  text_ = text;
  if (translation_.repertoire == kAscii) return IsAscii(text);
  return IsValidUtf8(text) && (translation_.repertoire == kAll || CountSupplementary(text) == 0);
}

Regex::Search Regex::Find(size_t from) {
  if (program_ == nullptr) {
    start_ = FindPadded(text_, translation_.literal, from);
    end_ = start_ + translation_.literal.size();
    return start_ == std::string_view::npos ? Search::kNotFound : Search::kFound;
  }
  const int status = program_->Match(text_, from);
  if (status <= 0) return status == PCRE2_ERROR_NOMATCH ? Search::kNotFound : Search::kLeftToJava;
  const PCRE2_SIZE* bounds = program_->Bounds(0);
  start_ = bounds[0];
  end_ = bounds[1];
  return Search::kFound;
}

Regex::Search Regex::FindNext() {
  if (start_ != end_) return Find(end_);
  if (end_ == text_.size()) return Search::kNotFound;
  // After an empty match Java moves on by one char, which may be half a character.
  const size_t step = CharacterBytes(text_[end_]);
  return step == 4 ? Search::kLeftToJava : Find(end_ + step);
}

std::optional<std::string_view> Regex::Group(int32_t group) const {
  if (group == 0) return text_.substr(start_, end_ - start_);
  const PCRE2_SIZE* bounds = program_->Bounds(group);
  if (bounds == nullptr) return std::nullopt;
  return text_.substr(bounds[0], bounds[1] - bounds[0]);
}

}  // namespace stoker
