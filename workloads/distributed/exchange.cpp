#include "workloads/distributed/exchange.h"

#include <algorithm>

namespace perfcast::workloads {
namespace {

// MPI counts in int, so a longer list travels in pieces.
constexpr size_t piece_bytes = 1 << 20;
constexpr int exchange_tag = 1;

template <typename Byte, typename Start>
void start_pieces(const std::vector<std::span<Byte>>& lists, Start start,
                  std::vector<MPI_Request>& requests) {
  for (size_t rank = 0; rank < lists.size(); ++rank) {
    const std::span<Byte> list = lists[rank];
    for (size_t done = 0; done < list.size(); done += piece_bytes) {
      start(&list[done], static_cast<int>(std::min(piece_bytes, list.size() - done)), MPI_BYTE,
            static_cast<int>(rank), exchange_tag, MPI_COMM_WORLD, &requests.emplace_back());
    }
  }
}

}  // namespace

void exchange_bytes(const std::vector<std::span<const std::byte>>& outgoing,
                    const std::vector<std::span<std::byte>>& incoming) {
  std::vector<MPI_Request> requests;
  start_pieces(incoming, MPI_Irecv, requests);
  start_pieces(outgoing, MPI_Isend, requests);
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
}

}  // namespace perfcast::workloads
