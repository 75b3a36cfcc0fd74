#pragma once

#include <memory>
#include <string>

#include "base/config.h"
#include "wire/stream.h"

namespace stoker {

struct HttpRequest {
  std::string method;
  // Without a query or a trailing slash.
  std::string path;
  // By their names in lower case.
  Settings headers;

  std::string Header(const std::string& name) const { return headers.contains(name) ? headers.at(name) : ""; }
};

struct HttpResponse {
  int status = 200;
  std::string content_type = "text/plain; charset=utf-8";
  std::string body;
  std::vector<std::pair<std::string, std::string>> headers;
};

// The server's end of HTTP/1.1.
class HttpChannel {
 public:
  HttpChannel(Stream& stream, size_t max_body_bytes);
  ~HttpChannel();

  // Waits for the start of a request. False if the client is done.
  bool HasMore();
  HttpRequest ReadHead();
  std::string ReadBody();
  // Passes over a body that has not been read.
  void Respond(const HttpResponse& response);

 private:
  struct State;
  const std::unique_ptr<State> state_;
};

}  // namespace stoker
