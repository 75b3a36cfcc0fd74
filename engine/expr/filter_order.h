#pragma once

#include <cstdint>
#include <vector>

namespace stoker {

// The order in which to apply the conjuncts of a filter: least cost for each row dropped first, as measured.
// One that can fail keeps its place, and no other passes it.
class FilterOrder {
 public:
  // Conjuncts are numbered as they are added.
  void Add(bool can_fail);

  const std::vector<int32_t>& order() const { return order_; }

  void Record(int32_t conjunct, int32_t rows_in, int32_t rows_out, int64_t nanoseconds);
  void EndBatch();

  // Of the rows that reached the conjunct lately.
  double ShareDropped(int32_t conjunct) const;

 private:
  struct Measure {
    bool can_fail;
    double rows_in = 0;
    double rows_dropped = 0;
    double nanoseconds = 0;
  };

  std::vector<Measure> measures_;
  std::vector<int32_t> order_;
  int64_t batches_ = 0;
};

}  // namespace stoker
