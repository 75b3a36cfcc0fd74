#pragma once

#include <string>

#include "base/config.h"

namespace stoker {

// Each throws a Refusal, also if the directory cannot be reached.

// The user's name as the directory spells it, which ignores case and some spaces when it compares.
std::string LdapLogIn(const Config::Ldap& config, const std::string& user, const std::string& password);
Names LdapGroups(const Config::Ldap& config, const std::string& user);

// Puts the values in place of their marks, such as `{user}`, so that they match only themselves.
std::string FillFilter(std::string_view pattern, const Settings& values);

}  // namespace stoker
