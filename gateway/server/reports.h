#pragma once

#include "server/gateway.h"

namespace stoker {

// In Prometheus's text format. They name no user, since anyone may read them.
std::string Metrics(const Gateway& gateway);

// Of one user's work, or of everyone's.
std::string StatusPage(const Gateway& gateway, const std::optional<std::string>& user);

}  // namespace stoker
