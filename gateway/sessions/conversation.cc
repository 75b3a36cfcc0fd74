#include "sessions/conversation.h"

#include <boost/scope/defer.hpp>

#include "base/errors.h"

namespace stoker {
namespace {

using thrift::Fields;

// As TProtocolVersion numbers V6, which brought results by column, and V10.
constexpr int kOldestProtocol = 5;
constexpr int kNewestProtocol = 9;

constexpr int32_t kSuccess = 0;
constexpr int32_t kError = 3;

// Each request begins with the handle of a session or of an operation, and the two are built alike.
constexpr std::array<std::string_view, 20> kMethodsWithHandles = {
    "CancelOperation",    "CloseOperation", "CloseSession", "ExecuteStatement",   "FetchResults",
    "GetCatalogs",        "GetColumns",     "GetFunctions", "GetCrossReference",  "GetInfo",
    "GetOperationStatus", "GetPrimaryKeys", "GetQueryId",   "GetSchemas",         "GetResultSetMetadata",
    "GetTableTypes",      "GetTables",      "GetTypeInfo",  "GetDelegationToken", "SetClientInfo"};

Fields Succeeded() { return Fields().Add(1, Fields().Add(1, kSuccess)); }

}  // namespace

std::string Conversation::Answer(const thrift::Call& call) try {
  if (call.method == "OpenSession") return Open(call);
  if (std::ranges::count(kMethodsWithHandles, call.method) == 0) {
    return thrift::Exception(call, thrift::Fault::kUnknownMethod, "Invalid method name: '" + call.method + "'");
  }
  const auto session = sessions_.Find(client_, call.arguments[1][1][1][2].text);
  if (call.method == "GetDelegationToken") throw Refusal("this gateway issues no delegation tokens");
  if (call.method == "CloseSession") sessions_.Close(*session, "its client has closed it");
  const bool is_moot = call.method == "CloseOperation" && session->engine->state() == Engine::State::kEnded;
  if (is_moot || call.method == "CloseSession" || call.method == "SetClientInfo")
    return thrift::Reply(call, Succeeded());
  ++session->activities;
  BOOST_SCOPE_DEFER[&] {
    session->last_used = Clock::now();
    --session->activities;
  };
  return session->engine->Call(FrameKind::kThrift, session->secret + call.bytes, client_.has_left);
} catch (const Refusal& refusal) {
  return Failure(call, refusal.what());
}

std::string Conversation::Open(const thrift::Call& call) {
  const thrift::Value& request = call.arguments[1];
  const int protocol = std::min<int64_t>(request[1].number, kNewestProtocol);
  if (protocol < kOldestProtocol)
    throw Refusal("the client is older than Hive 0.13, whose protocol V6 is the oldest here");
  Settings requested;
  const auto& pairs = request[4].items;
  for (size_t index = 0; index + 1 < pairs.size(); index += 2) requested[pairs[index].text] = pairs[index + 1].text;
  Client named = client_;
  if (named.login.empty()) named.login = request[2].text.empty() ? "anonymous" : request[2].text;
  const auto session = sessions_.Open(named, requested, protocol);
  std::erase_if(opened_, [](const auto& earlier) { return earlier.expired(); });
  opened_.push_back(session);
  const Fields handle = Fields().Add(1, Fields().Add(1, session->guid).Add(2, session->secret));
  // The driver of Hive 4 fails without it.
  const Settings defaults = {{"hive.server2.thrift.resultset.default.fetch.size", "10000"}};
  return thrift::Reply(call, Succeeded().Add(2, protocol).Add(3, handle).Add(4, defaults));
}

void Conversation::CloseSessions() {
  for (const auto& opened : opened_) {
    if (const auto session = opened.lock()) sessions_.Close(*session, "its connection has ended");
  }
}

std::string Failure(const thrift::Call& call, std::string_view message) {
  // Its result has no status.
  if (call.method == "GetQueryId") return thrift::Exception(call, thrift::Fault::kInternalError, message);
  // SQLSTATE 08S01 tells a pool of connections to drop this one.
  Fields result = Fields().Add(1, Fields().Add(1, kError).Add(3, "08S01").Add(4, 0).Add(5, message));
  if (call.method == "OpenSession") result.Add(2, kOldestProtocol);
  if (call.method == "GetInfo") result.Add(2, Fields().Add(1, ""));
  return thrift::Reply(call, result);
}

}  // namespace stoker
