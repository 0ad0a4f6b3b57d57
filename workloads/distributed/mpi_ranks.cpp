#include "workloads/distributed/mpi_ranks.h"

#include <algorithm>

#include "workloads/program/world.h"

namespace perfcast::workloads {
namespace {

template <typename T>
void reduce_in_place(std::span<T> items, MPI_Datatype type, MPI_Op operation) {
  constexpr size_t most_at_once = 1 << 27;  // MPI counts in int
  for (size_t done = 0; done < items.size(); done += most_at_once) {
    MPI_Allreduce(MPI_IN_PLACE, &items[done], static_cast<int>(std::min(most_at_once, items.size() - done)),
                  type, operation, MPI_COMM_WORLD);
  }
}

}  // namespace

MpiRanks::MpiRanks() : in_job_{my_rank(), rank_count()} {
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Comm_rank(node, &on_node_.rank);
  MPI_Comm_size(node, &on_node_.count);
  MPI_Comm_free(&node);
}

void MpiRanks::sum(std::span<double> items) const { reduce_in_place(items, MPI_DOUBLE, MPI_SUM); }

void MpiRanks::sum(std::span<uint64_t> items) const { reduce_in_place(items, MPI_UINT64_T, MPI_SUM); }

void MpiRanks::max(std::span<double> items) const { reduce_in_place(items, MPI_DOUBLE, MPI_MAX); }

void MpiRanks::together(const std::function<void()>& step) const { workloads::together(step); }

}  // namespace perfcast::workloads
