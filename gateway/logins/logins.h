#pragma once

#include <functional>
#include <string>

#include "base/config.h"
#include "base/log.h"

namespace stoker {

// Who a client is. Each failure is a Refusal.
class Logins {
 public:
  Logins(const Config& config, AuditLog& audit) : config_(config), audit_(audit) {}

  // Runs a login, which returns the user's name, and records how it went.
  std::string Audited(const std::string& address, const std::string& method,
                      const std::function<std::string()>& login) const;

  // If the gateway does not authenticate, it believes the name.
  std::string WithPassword(const std::string& user, const std::string& password) const;
  const Config::Kerberos& kerberos() const;

  // From the configuration, and from the directory or else the operating system.
  Names GroupsOf(const std::string& user) const;

 private:
  const Config& config_;
  AuditLog& audit_;
};

// A name becomes an argument of spark-submit, and a part of paths on the cluster.
void CheckUserName(const std::string& user);

}  // namespace stoker
