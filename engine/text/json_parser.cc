#include "text/json_parser.h"

#include <simdjson.h>

#include <algorithm>
#include <string>
#include <vector>

#include "text/json_tidy.h"

namespace stoker {
namespace {

// simdjson's buffers are many times the size of a document, and come from no pool.
constexpr size_t kMaxDocumentBytes = size_t{2} << 20;
// Below Jackson's 1000, and shallow enough to recurse on a JVM's stack.
constexpr size_t kMaxDepth = 256;
constexpr size_t kJacksonMaxNameLength = 50'000;
constexpr size_t kJacksonMaxNumberLength = 1000;

// simdjson skips it, and Jackson does not.
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

bool IsDigit(char character) { return character >= '0' && character <= '9'; }

// One of the three parts of a number that is too long for Jackson has enough digits to cover a whole block.
bool MayHaveLongNumber(std::string_view text) {
  constexpr size_t kBlock = kJacksonMaxNumberLength / 8;
  if (text.size() < kJacksonMaxNumberLength) return false;
  for (size_t start = 0; start + kBlock <= text.size(); start += kBlock) {
    if (std::ranges::all_of(text.substr(start, kBlock), IsDigit)) return true;
  }
  return false;
}

bool HasLongName(JsonValue value) {
  bool found = false;
  if (value.is_array()) value.ForEachElement([&](JsonValue element) { found = found || HasLongName(element); });
  if (value.is_object()) {
    value.ForEachMember([&](std::string_view name, JsonValue member) {
      found = found || name.size() >= kJacksonMaxNameLength || HasLongName(member);
    });
  }
  return found;
}

// The other errors are also given for what Jackson reads, such as a huge number or half a surrogate pair.
bool BreaksGrammar(simdjson::error_code error) {
  return error == simdjson::TAPE_ERROR || error == simdjson::T_ATOM_ERROR || error == simdjson::F_ATOM_ERROR ||
         error == simdjson::N_ATOM_ERROR;
}

}  // namespace

struct JsonParser::State {
  simdjson::dom::parser parser;
  std::vector<char> padded_text;
  std::string tidied;
  // Where each number starts in the text, by its position on the tape. Empty until it is asked for.
  std::vector<uint32_t> number_starts;
};

JsonParser::JsonParser() : state_(std::make_unique<State>()) {}
JsonParser::~JsonParser() = default;

JsonValue JsonParser::root() const {
  const simdjson::dom::document& document = state_->parser.doc;
  return {document.tape.get(), document.string_buf.get(), 1};
}

JsonVerdict JsonParser::Parse(std::string_view text) {
  if (text.empty() || text.size() > kMaxDocumentBytes || text.starts_with(kByteOrderMark)) return JsonVerdict::kUnknown;
  State& state = *state_;
  if (state.padded_text.size() < text.size() + simdjson::SIMDJSON_PADDING) {
    const size_t capacity = std::bit_ceil(text.size());
    if (state.parser.allocate(capacity, kMaxDepth) != simdjson::SUCCESS) return JsonVerdict::kUnknown;
    state.padded_text.resize(capacity + simdjson::SIMDJSON_PADDING);
  }
  std::ranges::copy(text, state.padded_text.begin());
  state.padded_text[text.size()] = ' ';
  state.number_starts.clear();

  const simdjson::error_code error = state.parser.parse(state.padded_text.data(), text.size(), false).error();
  if (error != simdjson::SUCCESS) return BreaksGrammar(error) ? JsonVerdict::kMalformed : JsonVerdict::kUnknown;
  const bool may_pass_limit = MayHaveLongNumber(text) || (text.size() > kJacksonMaxNameLength && HasLongName(root()));
  return may_pass_limit ? JsonVerdict::kUnknown : JsonVerdict::kParsed;
}

bool JsonParser::ParseStrict(std::string_view text) { return Parse(text) == JsonVerdict::kParsed; }

JsonVerdict JsonParser::ParseLenient(std::string_view text) {
  if (ParseStrict(text)) return JsonVerdict::kParsed;
  const size_t start = text.find_first_not_of(" \t\r\n");
  if (start == std::string_view::npos || (text[start] != '{' && text[start] != '[')) return JsonVerdict::kNoContainer;
  if (text.size() > kMaxDocumentBytes) return JsonVerdict::kUnknown;
  return TidyJson(text.substr(start), state_->tidied) ? Parse(state_->tidied) : JsonVerdict::kMalformed;
}

std::string_view JsonParser::TextOfNumber(JsonValue number) {
  State& state = *state_;
  if (state.number_starts.empty()) {
    // The tape has a word for the root, two for a number, none for a separator, and one for any other token.
    const auto& tokens = *state.parser.implementation;
    state.number_starts.push_back(0);
    for (uint32_t token = 0; token < tokens.n_structural_indexes; ++token) {
      const uint32_t start = tokens.structural_indexes[token];
      const char first = state.padded_text[start];
      if (first != ',' && first != ':') state.number_starts.push_back(start);
      if (first == '-' || IsDigit(first)) state.number_starts.push_back(start);
    }
  }
  const std::string_view text(state.padded_text.data(), state.padded_text.size());
  const std::string_view rest = text.substr(state.number_starts[number.position()]);
  return rest.substr(0, rest.find_first_not_of("0123456789.-+eE"));
}

}  // namespace stoker
