#include "wire/stream.h"

#include <openssl/err.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>

#include "base/errors.h"

namespace stoker {
namespace {

using namespace std::chrono_literals;

constexpr size_t kBufferBytes = 2048;
constexpr size_t kLargestStep = 1 << 20;
constexpr auto kWritePatience = 120s;

bool Await(int socket, int events, Clock::time_point deadline) {
  pollfd request{socket, static_cast<short>(events), 0};
  while (Clock::now() < deadline) {
    const auto step = std::min<Clock::duration>(deadline - Clock::now(), 1h);
    if (poll(&request, 1, std::max<int>(1, step / 1ms)) > 0) return true;
  }
  return false;
}

}  // namespace

void Stream::StartTls(const TlsContext& context) {
  tls_.reset(SSL_new(context.get()));
  if (!tls_ || SSL_set_fd(tls_.get(), socket_.get()) != 1) throw BrokenConnection(LastTlsError());
  SSL_set_accept_state(tls_.get());
}

std::string_view Stream::Peek() {
  if (position_ == buffer_.size()) {
    std::array<char, kBufferBytes> received;
    buffer_.assign(received.data(), Transfer(Direction::kIn, received.data(), received.size(), deadline_));
    position_ = 0;
  }
  return std::string_view(buffer_).substr(position_, 1);
}

size_t Stream::ReadSome(std::span<char> target) {
  size_t count = 0;
  if (position_ == buffer_.size() && target.size() >= kBufferBytes) {
    count = Transfer(Direction::kIn, target.data(), target.size(), deadline_);
  } else if (!Peek().empty()) {
    count = buffer_.copy(target.data(), target.size(), position_);
    position_ += count;
  }
  if (count == 0) throw BrokenConnection("it has closed the connection");
  return count;
}

std::string Stream::Read(size_t count) {
  std::string bytes;
  // Pages are touched only as bytes arrive, whatever size was announced.
  bytes.reserve(count);
  for (size_t filled = 0; filled < count;) {
    if (filled == bytes.size()) bytes.resize(std::min(count, filled + std::clamp(filled, kBufferBytes, kLargestStep)));
    filled += ReadSome(std::span(bytes).subspan(filled));
  }
  return bytes;
}

void Stream::Write(std::string_view bytes) {
  while (!bytes.empty()) {
    char* start = const_cast<char*>(bytes.data());
    const size_t count = Transfer(Direction::kOut, start, bytes.size(), Clock::now() + kWritePatience);
    if (count == 0) throw BrokenConnection("it has closed the connection");
    bytes.remove_prefix(count);
  }
}

size_t Stream::Transfer(Direction direction, char* bytes, size_t count, Clock::time_point deadline) {
  while (true) {
    const ssize_t outcome = Attempt(direction, bytes, std::min(count, kLargestStep));
    if (outcome >= 0) return outcome;
    if (!Await(socket_.get(), -outcome, deadline)) throw BrokenConnection("it has been silent for too long");
  }
}

ssize_t Stream::Attempt(Direction direction, char* bytes, size_t count) {
  const bool reads = direction == Direction::kIn;
  if (!tls_) {
    const ssize_t moved =
        reads ? recv(socket_.get(), bytes, count, 0) : send(socket_.get(), bytes, count, MSG_NOSIGNAL);
    if (moved >= 0) return moved;
    if (errno == EAGAIN || errno == EINTR) return reads ? -POLLIN : -POLLOUT;
    return 0;
  }
  const std::scoped_lock lock(tls_mutex_);
  ERR_clear_error();
  const int moved = reads ? SSL_read(tls_.get(), bytes, count) : SSL_write(tls_.get(), bytes, count);
  switch (SSL_get_error(tls_.get(), moved)) {
    case SSL_ERROR_NONE:
      return moved;
    case SSL_ERROR_WANT_READ:
      return -POLLIN;
    case SSL_ERROR_WANT_WRITE:
      return -POLLOUT;
    case SSL_ERROR_SSL:
      throw BrokenConnection("TLS has failed: " + LastTlsError());
    default:
      return 0;
  }
}

bool Stream::HasPeerLeft() const {
  pollfd request{socket_.get(), POLLRDHUP, 0};
  return poll(&request, 1, 0) > 0;
}

void Stream::Interrupt() const { shutdown(socket_.get(), SHUT_RDWR); }

void Stream::Linger() const {
  shutdown(socket_.get(), SHUT_WR);
  std::array<char, kBufferBytes> ignored;
  const auto deadline = Clock::now() + 1s;
  while (Await(socket_.get(), POLLIN, deadline) && recv(socket_.get(), ignored.data(), ignored.size(), 0) > 0) {
  }
}

}  // namespace stoker
