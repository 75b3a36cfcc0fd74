#pragma once

#include "sessions/sessions.h"
#include "wire/thrift.h"

namespace stoker {

// Answers the calls of one client in HiveServer2's protocol, most of them by asking the session's engine.
class Conversation {
 public:
  Conversation(Sessions& sessions, Client client) : sessions_(sessions), client_(std::move(client)) {}

  std::string Answer(const thrift::Call& call);
  // Those that this conversation has opened.
  void CloseSessions();

 private:
  std::string Open(const thrift::Call& call);

  Sessions& sessions_;
  const Client client_;
  std::vector<std::weak_ptr<Session>> opened_;
};

// The answer that tells a client of an error, in the form that the method's result has.
std::string Failure(const thrift::Call& call, std::string_view message);

}  // namespace stoker
