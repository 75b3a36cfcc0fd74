#include "wire/tls.h"

#include <openssl/err.h>

#include <format>

#include "base/bytes.h"

namespace stoker {

TlsContext::TlsContext(const Config::Tls& files) : context_(SSL_CTX_new(TLS_server_method())) {
  SSL_CTX_set_min_proto_version(get(), TLS1_2_VERSION);
  SSL_CTX_set_options(get(), SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);
  SSL_CTX_set_mode(get(), SSL_MODE_RELEASE_BUFFERS | SSL_MODE_ENABLE_PARTIAL_WRITE);
  // OpenSSL would ask at the terminal for a key's passphrase.
  SSL_CTX_set_default_passwd_cb(get(), [](char*, int, int, void*) { return 0; });
  if (SSL_CTX_use_certificate_chain_file(get(), files.certificate.c_str()) != 1) {
    throw std::runtime_error(std::format("{} is not a certificate in PEM: {}", files.certificate, LastTlsError()));
  }
  if (SSL_CTX_use_PrivateKey_file(get(), files.key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(get()) != 1) {
    throw std::runtime_error(
        std::format("{} is not the certificate's key, in PEM with no passphrase: {}", files.key, LastTlsError()));
  }
}

std::string TlsContext::Fingerprint() const {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  X509_digest(SSL_CTX_get0_certificate(get()), EVP_sha256(), reinterpret_cast<unsigned char*>(digest.data()), nullptr);
  return Hex(digest);
}

std::string LastTlsError() {
  const char* reason = ERR_reason_error_string(ERR_get_error());
  ERR_clear_error();
  return reason != nullptr ? reason : "no reason is given";
}

}  // namespace stoker
