#pragma once

#include <span>
#include <string>
#include <vector>

#include "text/json_value.h"

// The paths of get_json_object.

namespace stoker {

struct JsonStep {
  // .name or ['name'], [index], and [*]
  enum class Kind : uint8_t { kMember, kElement, kEveryElement };

  Kind kind;
  std::string name;
  int64_t index = 0;

  bool operator==(const JsonStep&) const = default;
};

struct JsonPath {
  // A path that Spark rejects matches nothing. So does one with `.*`, which Spark accepts.
  enum class Status : uint8_t { kValid, kMatchesNothing, kLeftToSpark };

  Status status = Status::kValid;
  std::vector<JsonStep> steps;
};

JsonPath ParseJsonPath(std::string_view text);

enum class JsonMatch : uint8_t { kNone, kFound, kLeftToSpark };

// Replaces `out` with the result of get_json_object.
JsonMatch MatchJsonPath(JsonValue root, std::span<const JsonStep> steps, std::string& out);

}  // namespace stoker
