#include "workloads/paramserver/server/link.h"

#include <chrono>
#include <limits>
#include <stdexcept>
#include <utility>

namespace perfcast::workloads::paramserver {
namespace {

constexpr int server_tag = 7000;
// Under unbounded staleness, nothing else stops messages to a stalled rank from filling the memory.
constexpr size_t max_leaving_bytes = 64 << 20;
constexpr size_t max_leaving_messages = 4096;

bool arrived(Parcel& parcel) {
  int done = 0;
  MPI_Test(&parcel.request, &done, MPI_STATUS_IGNORE);
  return done != 0;
}

}  // namespace

double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void ThrottledLink::send(int rank, Message message) {
  if (message.size() > std::numeric_limits<int>::max()) {
    throw std::length_error("one rank has over 2 GB of updates for another; use more ranks");
  }
  double due = 0;
  if (bytes_per_second_ > 0) {
    due = (held_.empty() ? seconds_now() : held_.back().due) + message.size() / bytes_per_second_;
  }
  held_.push_back({rank, std::move(message), due});
}

void ThrottledLink::advance() {
  const double now = seconds_now();
  for (; !held_.empty() && held_.front().due <= now; held_.pop_front()) {
    Parcel& parcel = leaving_.emplace_back(std::move(held_.front()));
    leaving_bytes_ += parcel.message.size();
    MPI_Isend(parcel.message.data(), static_cast<int>(parcel.message.size()), MPI_BYTE, parcel.rank,
              server_tag, MPI_COMM_WORLD, &parcel.request);
  }
  for (; !leaving_.empty() && arrived(leaving_.front()); leaving_.pop_front()) {
    leaving_bytes_ -= leaving_.front().message.size();
  }
}

std::optional<Parcel> ThrottledLink::receive() {
  // Open MPI looks at the network only after a probe has failed, so it takes a second one to see the news.
  for (int probe = 0; probe < 2 && arriving_.empty(); ++probe) start_receiving();
  if (arriving_.empty()) return std::nullopt;
  if (!arrived(arriving_.front())) {
    start_receiving();
    return std::nullopt;
  }
  Parcel parcel = std::move(arriving_.front());
  arriving_.pop_front();
  return parcel;
}

void ThrottledLink::start_receiving() {
  int found = 0;
  MPI_Message handle = MPI_MESSAGE_NULL;
  MPI_Status status;
  MPI_Improbe(MPI_ANY_SOURCE, server_tag, MPI_COMM_WORLD, &found, &handle, &status);
  if (!found) return;
  int bytes = 0;
  MPI_Get_count(&status, MPI_BYTE, &bytes);
  Parcel& parcel = arriving_.emplace_back(Parcel{status.MPI_SOURCE, Message(bytes)});
  MPI_Imrecv(parcel.message.data(), bytes, MPI_BYTE, &handle, &parcel.request);
}

bool ThrottledLink::free() const {
  return held_.empty() && leaving_bytes_ < max_leaving_bytes && leaving_.size() < max_leaving_messages;
}

std::optional<double> ThrottledLink::next_due() const {
  return held_.empty() ? std::nullopt : std::optional(held_.front().due);
}

}  // namespace perfcast::workloads::paramserver
