// The ranks of an MPI job, and how they end together on an error.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <functional>
#include <span>
#include <type_traits>
#include <vector>

namespace perfcast::workloads {

// Runs `work` between MPI's start and end, and gives the exit status. A base::Error must reach every rank
// (see together) and is printed once; any other exception aborts the job.
int run_job(const std::function<void()>& work, int thread_support = MPI_THREAD_SINGLE);

// For work that one rank does, with no collective call. Unless a launcher started the program it does without
// MPI, whose start takes a third of a second.
int run_on_one_rank(const std::function<void()>& work);

int my_rank();
int rank_count();

// The rest is collective: every rank calls it, in the same order.

// Runs a step that makes no MPI call. If it throws Error or BadInput on some rank, every rank throws that.
void together(const std::function<void()>& step);
// The same, for a step that rank 0 alone runs.
void on_rank_0(const std::function<void()>& step);

// Throws BadInput if the ranks of some node ask for more than its memory.
void require_memory(double bytes, const char* fix);

double sum_over_ranks(double value);
uint64_t sum_over_ranks(uint64_t value);

void broadcast_bytes(std::span<std::byte> bytes, int from = 0);

// Gives every rank the vector or string of one.
template <typename List>
void broadcast_list(List& items, int from = 0) {
  static_assert(std::is_trivially_copyable_v<typename List::value_type>);
  items.resize(sum_over_ranks(uint64_t{my_rank() == from ? items.size() : 0}));
  broadcast_bytes(std::as_writable_bytes(std::span(items)), from);
}

// Every rank's items, in the order of the ranks. For a few items: every rank gets them all.
template <typename T>
std::vector<T> gather_all(const std::vector<T>& items) {
  static_assert(std::is_trivially_copyable_v<T>);
  const auto my_bytes = static_cast<int>(items.size() * sizeof(T));
  std::vector<int> bytes(rank_count());
  MPI_Allgather(&my_bytes, 1, MPI_INT, bytes.data(), 1, MPI_INT, MPI_COMM_WORLD);
  std::vector<int> starts{0};
  for (const int size : bytes) starts.push_back(starts.back() + size);
  std::vector<T> all(starts.back() / sizeof(T));
  MPI_Allgatherv(items.data(), my_bytes, MPI_BYTE, all.data(), bytes.data(), starts.data(), MPI_BYTE,
                 MPI_COMM_WORLD);
  return all;
}

}  // namespace perfcast::workloads
