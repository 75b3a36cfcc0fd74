#include "text/url.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "text/ascii_classes.h"
#include "text/utf8.h"

namespace stoker {
namespace {

constexpr size_t kAbsent = std::string_view::npos;

using ByteSet = std::array<bool, 256>;

constexpr ByteSet LettersDigitsAnd(std::string_view marks) {
  ByteSet set{};
  for (char32_t byte = 0; byte < set.size(); ++byte) set[byte] = ascii::IsLetterOrDigit(byte);
  for (const char mark : marks) set[mark] = true;
  return set;
}

constexpr ByteSet kSchemeBytes = LettersDigitsAnd("+-.");
constexpr ByteSet kLabelBytes = LettersDigitsAnd("-");
constexpr ByteSet kAuthorityBytes = LettersDigitsAnd("_-!.~'()*$,;:@&=+");
constexpr ByteSet kPathBytes = LettersDigitsAnd("_-!.~'()*$,;:@&=+/");
constexpr ByteSet kQueryBytes = LettersDigitsAnd("_-!.~'()*$,;:@&=+/?[]");
constexpr ByteSet kUnencodedBytes = LettersDigitsAnd("-_.*");

size_t CountLeading(std::string_view text, const ByteSet& set) {
  size_t count = 0;
  while (count < text.size() && set[static_cast<uint8_t>(text[count])]) ++count;
  return count;
}

// Of a text that starts with a percent sign. -1 unless two hexadecimal digits follow.
int32_t EscapedByte(std::string_view text) {
  if (text.size() < 3 || ascii::HexValue(text[1]) < 0 || ascii::HexValue(text[2]) < 0) return -1;
  return ascii::HexValue(text[1]) * 16 + ascii::HexValue(text[2]);
}

// Beyond ASCII, Java allows all but controls and spaces.
bool IsAllowedBeyondAscii(char32_t character) {
  return character > 0xA0 && (character < 0x2000 || character > 0x200A) &&
         std::u32string_view(U"\u1680\u2028\u2029\u202F\u205F\u3000").find(character) == kAbsent;
}

// Takes the bytes of the set, escapes, and other scripts, up to the first character that is none of these.
std::string_view TakeComponent(std::string_view& text, const ByteSet& set) {
  const std::string_view whole = text;
  for (text.remove_prefix(CountLeading(text, set)); !text.empty(); text.remove_prefix(CountLeading(text, set))) {
    std::string_view after = text;
    if (text[0] == '%' && EscapedByte(text) >= 0) {
      after.remove_prefix(3);
    } else if (!IsAllowedBeyondAscii(PopCharacter(after))) {
      break;
    }
    text = after;
  }
  return whole.substr(0, whole.size() - text.size());
}

bool SkipPrefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// A colon before any other delimiter must end a scheme.
bool TakeScheme(std::string_view& text, Url& url) {
  const auto is_delimiter = [](char byte) { return byte == ':' || byte == '/' || byte == '?' || byte == '#'; };
  const size_t length = std::ranges::find_if(text, is_delimiter) - text.begin();
  if (length == text.size() || text[length] != ':') return true;
  if (!ascii::IsLetter(text[0]) || CountLeading(text, kSchemeBytes) != length) return false;
  url.scheme = text.substr(0, length);
  text.remove_prefix(length + 1);
  return true;
}

UrlStatus TakeHierarchy(std::string_view& text, Url& url) {
  if (SkipPrefix(text, "//")) {
    if (text.empty()) return UrlStatus::kMalformed;
    const std::string_view authority = TakeComponent(text, kAuthorityBytes);
    if (text.starts_with('[')) return UrlStatus::kLeftToJava;  // An IPv6 address.
    if (!authority.empty()) url.authority = authority;
  }
  url.path = TakeComponent(text, kPathBytes);
  if (SkipPrefix(text, "?")) url.query = TakeComponent(text, kQueryBytes);
  return UrlStatus::kValid;
}

bool IsNumberUpTo(std::string_view digits, uint32_t limit) {
  uint32_t number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return error == std::errc() && end == digits.data() + digits.size() && number <= limit;
}

bool IsIpv4Address(std::string_view host) {
  for (int32_t dots = 0; dots < 3; ++dots) {
    const size_t dot = host.find('.');
    if (dot == kAbsent || !IsNumberUpTo(host.substr(0, dot), UINT8_MAX)) return false;
    host.remove_prefix(dot + 1);
  }
  return IsNumberUpTo(host, UINT8_MAX);
}

// The last of several labels starts with a letter. A dot may follow it.
bool IsHostName(std::string_view host) {
  for (bool is_first = true;; is_first = false) {
    const std::string_view label = host.substr(0, CountLeading(host, kLabelBytes));
    if (label.empty() || label.front() == '-' || label.back() == '-') return false;
    host.remove_prefix(label.size());
    if (host.empty() || host == ".") return is_first || ascii::IsLetter(label.front());
    if (!SkipPrefix(host, ".")) return false;
  }
}

}  // namespace

Url::Component Url::Host() const {
  if (!authority) return std::nullopt;
  const size_t at = authority->find('@');
  const std::string_view server = authority->substr(at == kAbsent ? 0 : at + 1);
  const std::string_view host = server.substr(0, server.find(':'));
  const std::string_view port = server.substr(std::min(host.size() + 1, server.size()));
  if (!port.empty() && !IsNumberUpTo(port, INT32_MAX)) return std::nullopt;
  return IsHostName(host) || IsIpv4Address(host) ? Component(host) : std::nullopt;
}

Url::Component Url::UserInfo() const {
  if (!Host() || authority->find('@') == kAbsent) return std::nullopt;
  return authority->substr(0, authority->find('@'));
}

Url::Component Url::PathAndQuery() const { return query ? std::string_view(path->begin(), query->end()) : path; }

UrlStatus ParseUrl(std::string_view text, Url& url) {
  if (!TakeScheme(text, url)) return UrlStatus::kMalformed;
  if (url.scheme && !text.starts_with('/')) {
    // An opaque URI, as with mailto.
    if (TakeComponent(text, kQueryBytes).empty()) return UrlStatus::kMalformed;
  } else if (const UrlStatus status = TakeHierarchy(text, url); status != UrlStatus::kValid) {
    return status;
  }
  if (SkipPrefix(text, "#")) url.fragment = TakeComponent(text, kQueryBytes);
  return text.empty() ? UrlStatus::kValid : UrlStatus::kMalformed;
}

Url::Component FindQueryParameter(std::string_view query, std::string_view name) {
  while (true) {
    const size_t end = query.find('&');
    std::string_view parameter = query.substr(0, end);
    if (SkipPrefix(parameter, name) && SkipPrefix(parameter, "=")) return parameter;
    if (end == kAbsent) return std::nullopt;
    query.remove_prefix(end + 1);
  }
}

void AppendUrlEncoded(std::string& target, std::string_view text) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  for (const char character : text) {
    const auto byte = static_cast<uint8_t>(character);
    if (kUnencodedBytes[byte] || byte == ' ') {
      target += byte == ' ' ? '+' : character;
    } else {
      target += '%';
      target += kDigits[byte / 16];
      target += kDigits[byte % 16];
    }
  }
}

UrlStatus AppendUrlDecoded(std::string& target, std::string_view text) {
  for (; !text.empty(); text.remove_prefix(1)) {
    if (text[0] != '%') {
      target += text[0] == '+' ? ' ' : text[0];
    } else if (const int32_t byte = EscapedByte(text); byte >= 0) {
      target += static_cast<char>(byte);
      text.remove_prefix(2);
    } else {
      // Some versions of Java take a sign, or the digits of any script.
      const std::string_view digits = text.substr(1, 2);
      const bool may_pass = !IsAscii(digits) || digits.starts_with('+') || digits.starts_with('-');
      return may_pass ? UrlStatus::kLeftToJava : UrlStatus::kMalformed;
    }
  }
  return IsValidUtf8(target) ? UrlStatus::kValid : UrlStatus::kLeftToJava;
}

}  // namespace stoker
