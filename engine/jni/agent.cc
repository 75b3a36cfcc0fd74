// Lets `jcmd PID JVMTI.agent_load LIBRARY FILE` write the heap profile of a running executor to FILE.

#include <jni.h>

#include <exception>
#include <fstream>

#include "core/heap_profile.h"

extern "C" JNIEXPORT jint Agent_OnAttach(JavaVM* /*vm*/, char* path, void* /*reserved*/) {
  if (path == nullptr) return JNI_EINVAL;
  try {
    std::ofstream file(path);
    file << stoker::HeapProfile() << std::flush;
    return file ? JNI_OK : JNI_ERR;
  } catch (const std::exception&) {
    return JNI_ENOMEM;
  }
}
