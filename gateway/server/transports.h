#pragma once

#include "server/gateway.h"

namespace stoker {

// Each serves a connection to its end. The first two close the sessions that were opened on it, as Hive does.
void ServeSasl(Gateway& gateway, Stream& stream);
void ServeUnframed(Gateway& gateway, Stream& stream);
void ServeHttp(Gateway& gateway, Stream& stream);

// For the rest of a request that a known client has begun.
constexpr Seconds kRequestPatience(60);

}  // namespace stoker
