#pragma once

#include <algorithm>
#include <iterator>
#include <vector>

namespace stoker {

// Each open run costs a file and a batch in memory.
constexpr size_t kMaxOpenRuns = 32;

// Merges neighbouring runs, with `merge(runs)`, until few enough are left to be read at once.
template <typename Run, typename Merge>
void ReduceRuns(std::vector<Run>& runs, Merge merge) {
  for (size_t first = 0; runs.size() > kMaxOpenRuns; first = first + 2 < runs.size() ? first + 1 : 0) {
    const auto begin = runs.begin() + first;
    const auto end = begin + std::min({kMaxOpenRuns, runs.size() - kMaxOpenRuns + 1, runs.size() - first});
    *begin = merge(std::vector<Run>(std::make_move_iterator(begin), std::make_move_iterator(end)));
    runs.erase(begin + 1, end);
  }
}

}  // namespace stoker
