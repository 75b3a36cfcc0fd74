// What `stoker replay` calls, in a process with no JVM.

#include <cstdio>

#include "replay/replay.h"

// Gives the number of rows, or -1 and the error's text in `message`.
extern "C" __attribute__((visibility("default"))) int64_t StokerReplay(const char* path, int64_t memory_limit,
                                                                       char* message, size_t message_size) {
  try {
    return stoker::Replay(path, memory_limit);
  } catch (const std::exception& error) {
    std::ignore = std::snprintf(message, message_size, "%s", error.what());
    return -1;
  }
}
