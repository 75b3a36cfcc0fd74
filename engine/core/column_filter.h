#pragma once

#include "core/vector.h"

namespace stoker {

// A test on one column that a later operator would apply anyway, so that applying it early is optional.
// Immutable: the tasks of an executor share one.
class ColumnFilter {
 public:
  virtual ~ColumnFilter() = default;

  // The rows that may pass. Nulls never do.
  virtual Selection Apply(MemoryPool& pool, const Vector& column) const = 0;

  // False if no value between the two can pass.
  virtual bool Overlaps(int64_t min, int64_t max) const = 0;
};

using ColumnFilterPtr = std::shared_ptr<const ColumnFilter>;

}  // namespace stoker
