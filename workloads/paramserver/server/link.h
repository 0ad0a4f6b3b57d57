// One rank's connection to the others. It never blocks, keeps the order of messages, and holds each back for
// as long as the bandwidth budget needs to pay for it.
#pragma once

#include <mpi.h>

#include <deque>
#include <optional>

#include "workloads/paramserver/server/message.h"

namespace perfcast::workloads::paramserver {

// On a clock that never goes back.
double seconds_now();

struct Parcel {
  int rank = 0;  // the other end
  Message message;
  double due = 0;
  MPI_Request request = MPI_REQUEST_NULL;
};

class ThrottledLink {
 public:
  // 0 is no budget.
  explicit ThrottledLink(double bytes_per_second) : bytes_per_second_(bytes_per_second) {}

  void send(int rank, Message message);
  // Hands MPI the messages that are paid for, and frees those that it has delivered.
  void advance();
  std::optional<Parcel> receive();

  // Whether a new message would start at once. While it would not, deltas are better left to add up.
  bool free() const;
  bool drained() const { return held_.empty() && leaving_.empty(); }
  // When advance() next has something to hand over.
  std::optional<double> next_due() const;

 private:
  void start_receiving();

  double bytes_per_second_;
  std::deque<Parcel> held_;
  std::deque<Parcel> leaving_;
  std::deque<Parcel> arriving_;
  size_t leaving_bytes_ = 0;
};

}  // namespace perfcast::workloads::paramserver
