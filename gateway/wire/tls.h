#pragma once

#include <openssl/ssl.h>

#include "base/config.h"
#include "base/owned.h"

namespace stoker {

class TlsContext {
 public:
  explicit TlsContext(const Config::Tls& files);

  SSL_CTX* get() const { return context_.get(); }
  // The certificate's SHA-256, by which engines know the gateway.
  std::string Fingerprint() const;

 private:
  Owned<SSL_CTX, SSL_CTX_free> context_;
};

// Of this thread.
std::string LastTlsError();

}  // namespace stoker
