#pragma once

#include <optional>

#include "logins/kerberos.h"
#include "logins/logins.h"
#include "wire/stream.h"

namespace stoker {

// Thrift's SASL transport, with the mechanisms PLAIN and GSSAPI.
class SaslChannel {
 public:
  static constexpr char kFirstByte = 1;

  explicit SaslChannel(Stream& stream) : stream_(stream) {}

  // The user's name. The client is told of a Refusal before it is thrown.
  std::string LogIn(const Logins& logins);

  std::string ReadFrame(size_t max_bytes);
  void WriteFrame(std::string_view message);

 private:
  enum class Status : uint8_t { kStart = 1, kOk, kBad, kError, kComplete };
  // The bits of RFC 4752.
  enum class Layer : uint8_t { kNone = 1, kIntegrity = 2, kPrivacy = 4 };

  std::string LogInPlainly(const Logins& logins);
  std::string LogInByKerberos(const Config::Kerberos& config);
  std::string Receive();
  void Send(Status status, std::string_view payload);

  Stream& stream_;
  std::optional<KerberosContext> kerberos_;
  Layer layer_ = Layer::kNone;
};

}  // namespace stoker
