#pragma once

#include <cstdint>
#include <optional>
#include <string>

// URLs as java.net reads and writes them. Texts are valid UTF-8.

namespace stoker {

enum class UrlStatus : uint8_t { kValid, kMalformed, kLeftToJava };

// The raw components of a java.net.URI, which point into its text.
struct Url {
  using Component = std::optional<std::string_view>;

  Component scheme;
  Component authority;
  Component path;
  Component query;
  Component fragment;

  // Both are absent unless the authority is a well-formed server.
  Component Host() const;
  Component UserInfo() const;
  Component PathAndQuery() const;
};

UrlStatus ParseUrl(std::string_view text, Url& url);

// The value of the first parameter with this name.
Url::Component FindQueryParameter(std::string_view query, std::string_view name);

// URLEncoder and URLDecoder, with UTF-8.
void AppendUrlEncoded(std::string& target, std::string_view text);
UrlStatus AppendUrlDecoded(std::string& target, std::string_view text);

}  // namespace stoker
