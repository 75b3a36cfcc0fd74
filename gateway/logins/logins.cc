#include "logins/logins.h"

#include <grp.h>
#include <pwd.h>

#include <memory>

#include "base/errors.h"
#include "logins/ldap.h"

namespace stoker {
namespace {

constexpr size_t kLongestName = 128;

Names SystemGroups(const std::string& user) {
  constexpr int kMostGroups = 4096;
  // A group's entry lists all its members.
  constexpr size_t kEntryBytes = 1 << 20;
  const auto buffer = std::make_unique_for_overwrite<char[]>(kEntryBytes);
  passwd account{};
  passwd* found = nullptr;
  getpwnam_r(user.c_str(), &account, buffer.get(), kEntryBytes, &found);
  if (found == nullptr) return {};
  std::vector<gid_t> numbers(kMostGroups);
  int count = kMostGroups;
  getgrouplist(user.c_str(), account.pw_gid, numbers.data(), &count);
  numbers.resize(std::min(count, kMostGroups));
  Names names;
  for (const gid_t number : numbers) {
    group entry{};
    group* known = nullptr;
    getgrgid_r(number, &entry, buffer.get(), kEntryBytes, &known);
    if (known != nullptr) names.emplace_back(entry.gr_name);
  }
  return names;
}

}  // namespace

std::string Logins::Audited(const std::string& address, const std::string& method,
                            const std::function<std::string()>& login) const {
  try {
    const std::string user = login();
    if (config_.authenticates()) audit_.Record("login", {{"user", user}, {"address", address}, {"method", method}});
    return user;
  } catch (const Refusal& refusal) {
    // Not the name, in whose place people type their passwords now and then.
    audit_.Record("login_refused", {{"address", address}, {"method", method}, {"reason", refusal.what()}});
    throw;
  }
}

std::string Logins::WithPassword(const std::string& user, const std::string& password) const {
  if (!config_.authenticates()) return user;
  if (config_.ldap.url.empty()) throw Refusal("this gateway takes no passwords, only Kerberos");
  return LdapLogIn(config_.ldap, user, password);
}

const Config::Kerberos& Logins::kerberos() const {
  if (config_.kerberos.principal.empty()) throw Refusal("this gateway is not set up for Kerberos");
  return config_.kerberos;
}

Names Logins::GroupsOf(const std::string& user) const {
  Names groups = config_.ldap.group_base.empty() ? SystemGroups(user) : LdapGroups(config_.ldap, user);
  for (const auto& [name, members] : config_.groups) {
    if (Contains(members, user)) groups.push_back(name);
  }
  return groups;
}

void CheckUserName(const std::string& user) {
  const auto is_letter = [](unsigned char byte) { return byte >= 0x80 || std::isalnum(byte) != 0 || byte == '_'; };
  const auto is_allowed = [&](char byte) { return is_letter(byte) || byte == '.' || byte == '-' || byte == '@'; };
  if (user.empty() || user.size() > kLongestName || !is_letter(user[0]) || !std::ranges::all_of(user, is_allowed)) {
    throw Refusal("a user's name has up to 128 letters, digits and the signs _ . - @, and begins with none of . - @");
  }
}

}  // namespace stoker
