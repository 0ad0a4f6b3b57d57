// Hands each rank the items that the others have for it, in amounts that nobody knows beforehand.
#pragma once

#include <span>
#include <type_traits>
#include <vector>

#include "workloads/program/world.h"

namespace perfcast::workloads {

// One list for each rank: to send, where it goes; once received, where it came from.
template <typename T>
using ByRank = std::vector<std::vector<T>>;

void exchange_bytes(const std::vector<std::span<const std::byte>>& outgoing,
                    const std::vector<std::span<std::byte>>& incoming);

// Collective. Each list keeps its order.
template <typename T>
ByRank<T> exchange(ByRank<T> outgoing) {
  static_assert(std::is_trivially_copyable_v<T>);
  const size_t me = my_rank();
  ByRank<T> incoming(outgoing.size());
  std::vector<T> own;
  own.swap(outgoing[me]);

  std::vector<uint64_t> counts_out(outgoing.size());
  std::vector<uint64_t> counts_in(outgoing.size());
  for (size_t rank = 0; rank < outgoing.size(); ++rank) counts_out[rank] = outgoing[rank].size();
  MPI_Alltoall(counts_out.data(), 1, MPI_UINT64_T, counts_in.data(), 1, MPI_UINT64_T, MPI_COMM_WORLD);

  std::vector<std::span<const std::byte>> bytes_out(outgoing.size());
  std::vector<std::span<std::byte>> bytes_in(outgoing.size());
  for (size_t rank = 0; rank < outgoing.size(); ++rank) {
    incoming[rank].resize(counts_in[rank]);
    bytes_out[rank] = std::as_bytes(std::span(outgoing[rank]));
    bytes_in[rank] = std::as_writable_bytes(std::span(incoming[rank]));
  }
  exchange_bytes(bytes_out, bytes_in);
  own.swap(incoming[me]);
  return incoming;
}

// Collective. Rank 0 gets every rank's items, and the others get empty lists.
template <typename T>
ByRank<T> to_rank_0(std::vector<T> items) {
  ByRank<T> outgoing(rank_count());
  outgoing[0] = std::move(items);
  return exchange(std::move(outgoing));
}

template <typename T>
std::vector<T> joined(const ByRank<T>& lists) {
  std::vector<T> all;
  for (const std::vector<T>& list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

}  // namespace perfcast::workloads
