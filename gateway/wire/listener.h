#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "wire/stream.h"

namespace stoker {

// Gives each connection a thread. They are never joined, so a listener that has started must last until the exit.
class Listener {
 public:
  using Handler = std::function<void(const std::shared_ptr<Stream>&)>;

  Listener(const std::string& host, int port);

  void Start(int max_connections, Handler handler);
  int port() const;
  int connections() const { return connections_; }

 private:
  void AcceptOne(int max_connections);
  void Serve(const std::shared_ptr<Stream>& stream);

  const Descriptor socket_;
  Handler handler_;
  std::atomic<int> connections_ = 0;
};

}  // namespace stoker
