#include "logins/cookies.h"

#include <openssl/hmac.h>
#include <openssl/sha.h>

#include <format>

namespace stoker {
namespace {

constexpr std::string_view kName = "hive.server2.auth=";
constexpr int kTimeBytes = 8;

}  // namespace

std::string Cookies::Issue(const std::string& user, Clock::duration lifetime) const {
  const std::string claim = BigEndian((Clock::now() + lifetime).time_since_epoch().count(), kTimeBytes) + user;
  return std::format("{}{}; Path=/; HttpOnly; SameSite=Strict", kName, Base64(Sign(claim) + claim));
}

std::optional<std::string> Cookies::UserOf(std::string_view header) const {
  const size_t start = header.find(kName);
  if (start == std::string_view::npos) return std::nullopt;
  header.remove_prefix(start + kName.size());
  if (header.starts_with('"')) header.remove_prefix(1);
  const std::string cookie = FromBase64(header);
  if (cookie.size() < SHA256_DIGEST_LENGTH + kTimeBytes) return std::nullopt;
  const std::string claim = cookie.substr(SHA256_DIGEST_LENGTH);
  if (!IsSameSecret(cookie.substr(0, SHA256_DIGEST_LENGTH), Sign(claim))) return std::nullopt;
  const Clock::time_point expiry(Clock::duration(FromBigEndian(claim.substr(0, kTimeBytes))));
  return Clock::now() < expiry ? std::optional(claim.substr(kTimeBytes)) : std::nullopt;
}

std::string Cookies::Sign(std::string_view claim) const {
  std::string signature(SHA256_DIGEST_LENGTH, '\0');
  if (HMAC(EVP_sha256(), key_.data(), key_.size(), reinterpret_cast<const unsigned char*>(claim.data()), claim.size(),
           reinterpret_cast<unsigned char*>(signature.data()), nullptr) == nullptr) {
    throw std::runtime_error("OpenSSL cannot sign a cookie");
  }
  return signature;
}

}  // namespace stoker
