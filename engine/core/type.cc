#include "core/type.h"

#include <mutex>
#include <set>

namespace stoker {

Type Type::Nested(TypeKind kind, Schema children) {
  // Never destroyed: a task may still be running when the process exits.
  static auto* const known = new std::set<Schema>;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  Type type(kind);
  type.child_types = &*known->insert(std::move(children)).first;
  return type;
}

}  // namespace stoker
