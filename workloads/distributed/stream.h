// Messages between all ranks, whose number and sizes nobody knows beforehand, sent while the ranks compute.
#pragma once

#include <functional>
#include <list>
#include <span>
#include <vector>

#include "workloads/program/world.h"

namespace perfcast::workloads {

// Every rank makes one and finishes it, one stream at a time.
class Stream {
 public:
  using Receive = std::function<void(std::span<const std::byte>)>;

  explicit Stream(Receive receive);

  // Returns at once. A message has 1 byte to 2 GiB.
  void send(int rank, std::span<const std::byte> bytes);
  // Receives what has arrived, and waits while too much that this rank sent is still on its way.
  void poll();
  // Receives until every rank has called this.
  void finish();

 private:
  struct Message {
    std::vector<std::byte> bytes;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  bool receive_from(int rank);
  void progress();

  Receive receive_;
  std::vector<int> senders_;  // the ranks that have not finished
  std::list<Message> under_way_;
  size_t most_under_way_;
};

}  // namespace perfcast::workloads
