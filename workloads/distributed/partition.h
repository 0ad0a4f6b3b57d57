// Which rank holds which indices of a distributed vector: each has one run of them, in the order of the
// ranks.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace perfcast::workloads {

// 32 bits halve the memory traffic of a sparse matrix.
using Index = uint32_t;
constexpr Index max_vector_size = 4'000'000'000;

class IndexPartition {
 public:
  // As evenly as possible.
  static IndexPartition even(Index size);
  // Collective: each rank says how many it holds. Throws BadInput above max_vector_size.
  static IndexPartition of_local_size(size_t local_size);

  Index size() const { return starts_.back(); }
  Index first(int rank) const { return starts_[rank]; }
  Index size(int rank) const { return starts_[rank + 1] - starts_[rank]; }
  Index local_first() const { return first(rank_); }
  Index local_size() const { return size(rank_); }
  int owner(Index index) const {
    return static_cast<int>(std::upper_bound(starts_.begin(), starts_.end(), index) - starts_.begin()) - 1;
  }

 private:
  IndexPartition();

  std::vector<Index> starts_{0};  // of each rank, then the size
  int rank_;
};

}  // namespace perfcast::workloads
