#include "workloads/distributed/stream.h"

#include <numeric>
#include <utility>

namespace perfcast::workloads {
namespace {

constexpr int stream_tag = 3;
// For each other rank: one message travels while the next is made.
constexpr size_t messages_under_way = 2;

}  // namespace

Stream::Stream(Receive receive)
    : receive_(std::move(receive)),
      senders_(rank_count()),
      most_under_way_(messages_under_way * rank_count()) {
  std::iota(senders_.begin(), senders_.end(), 0);
}

void Stream::send(int rank, std::span<const std::byte> bytes) {
  Message& message = under_way_.emplace_back();
  message.bytes.assign(bytes.begin(), bytes.end());
  MPI_Isend(message.bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, rank, stream_tag, MPI_COMM_WORLD,
            &message.request);
}

void Stream::poll() {
  do {
    progress();
  } while (under_way_.size() > most_under_way_);
}

// An empty message is a rank's last. What it sends after that belongs to the next stream, and is left alone.
void Stream::finish() {
  for (int rank = 0; rank < rank_count(); ++rank) send(rank, {});
  while (!senders_.empty() || !under_way_.empty()) progress();
}

// True once that rank has finished.
bool Stream::receive_from(int rank) {
  while (true) {
    int arrived = 0;
    MPI_Status status;
    MPI_Iprobe(rank, stream_tag, MPI_COMM_WORLD, &arrived, &status);
    if (!arrived) return false;
    int size = 0;
    MPI_Get_count(&status, MPI_BYTE, &size);
    std::vector<std::byte> bytes(size);
    MPI_Recv(bytes.data(), size, MPI_BYTE, rank, stream_tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (size == 0) return true;
    receive_(bytes);
  }
}

void Stream::progress() {
  std::erase_if(senders_, [&](int rank) { return receive_from(rank); });
  under_way_.remove_if([](Message& message) {
    int done = 0;
    MPI_Test(&message.request, &done, MPI_STATUS_IGNORE);
    return done != 0;
  });
}

}  // namespace perfcast::workloads
