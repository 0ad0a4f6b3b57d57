#include "workloads/distributed/partition.h"

#include <string>

#include "base/error.h"
#include "workloads/program/world.h"

namespace perfcast::workloads {

IndexPartition::IndexPartition() : rank_(my_rank()) {}

IndexPartition IndexPartition::even(Index size) {
  IndexPartition partition;
  const uint64_t ranks = rank_count();
  for (uint64_t rank = 1; rank <= ranks; ++rank) partition.starts_.push_back(size * rank / ranks);
  return partition;
}

IndexPartition IndexPartition::of_local_size(size_t local_size) {
  IndexPartition partition;
  for (const size_t size : gather_all(std::vector{local_size})) {
    if (partition.size() + size > max_vector_size) {
      throw base::BadInput("the input has more than " + std::to_string(max_vector_size) +
                           " elements, the limit");
    }
    partition.starts_.push_back(partition.size() + size);
  }
  return partition;
}

}  // namespace perfcast::workloads
