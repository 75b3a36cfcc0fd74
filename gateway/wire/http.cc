#include "wire/http.h"

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <format>
#include <optional>

#include "base/errors.h"

namespace stoker {
namespace {

namespace http = boost::beast::http;

// A Kerberos ticket with many groups is tens of kilobytes.
constexpr uint32_t kMaxHeadBytes = 64 << 10;
constexpr size_t kReadBytes = 4096;

}  // namespace

struct HttpChannel::State {
  Stream& stream;
  size_t max_body_bytes;
  boost::beast::flat_buffer buffer;
  std::optional<http::request_parser<http::string_body>> parser;
  bool is_last = false;

  void ParseSome() {
    boost::beast::error_code error = http::error::need_more;
    if (buffer.size() > 0) buffer.consume(parser->put(buffer.data(), error));
    if (error == http::error::need_more) {
      buffer.commit(stream.ReadSome({static_cast<char*>(buffer.prepare(kReadBytes).data()), kReadBytes}));
    } else if (error) {
      const bool is_large = error == http::error::body_limit || error == http::error::header_limit;
      is_last = true;
      Write({.status = is_large ? 413 : 400, .body = error.message() + '\n'});
      throw BrokenConnection("bad HTTP: " + error.message());
    }
  }

  void Write(const HttpResponse& response) {
    const std::string_view reason = http::obsolete_reason(http::int_to_status(response.status));
    std::string head =
        std::format("HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nConnection: {}\r\n", response.status,
                    reason, response.content_type, response.body.size(), is_last ? "close" : "keep-alive");
    for (const auto& [name, value] : response.headers) head += std::format("{}: {}\r\n", name, value);
    stream.Write(head + "\r\n");
    if (parser->get().method() != http::verb::head) stream.Write(response.body);
  }
};

HttpChannel::HttpChannel(Stream& stream, size_t max_body_bytes) : state_(new State{stream, max_body_bytes}) {}
HttpChannel::~HttpChannel() = default;

bool HttpChannel::HasMore() {
  try {
    return !state_->is_last && (state_->buffer.size() > 0 || !state_->stream.Peek().empty());
  } catch (const BrokenConnection&) {
    // Clients keep spare connections open.
    return false;
  }
}

HttpRequest HttpChannel::ReadHead() {
  auto& parser = state_->parser.emplace();
  parser.header_limit(kMaxHeadBytes);
  parser.body_limit(state_->max_body_bytes);
  while (!parser.is_header_done()) state_->ParseSome();
  state_->is_last = !parser.keep_alive();
  const std::string target = parser.get().target();
  HttpRequest request{.method = parser.get().method_string(), .path = target.substr(0, target.find('?'))};
  if (request.path.ends_with('/')) request.path.pop_back();
  for (const auto& field : parser.get()) {
    request.headers[boost::to_lower_copy(std::string(field.name_string()))] = field.value();
  }
  if (request.Header("expect") == "100-continue") state_->stream.Write("HTTP/1.1 100 Continue\r\n\r\n");
  return request;
}

std::string HttpChannel::ReadBody() {
  while (!state_->parser->is_done()) state_->ParseSome();
  return std::move(state_->parser->get().body());
}

void HttpChannel::Respond(const HttpResponse& response) {
  while (!state_->parser->is_done()) {
    state_->ParseSome();
    state_->parser->get().body().clear();
  }
  state_->Write(response);
}

}  // namespace stoker
