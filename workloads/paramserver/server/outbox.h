// Deltas that wait to be sent. Those of one row add up, and a priority says which rows leave first.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "workloads/distributed/partition.h"
#include "workloads/program/random.h"

namespace perfcast::workloads::paramserver {

enum class Priority {
  round_robin,  // the row that has waited longest
  random,
  absolute,  // the largest delta
  relative,  // the largest delta for the size of its row
};

// Which of the waiting rows leave now.
struct OutboxSelection {
  double share = 1;
  Priority priority = Priority::round_robin;
};

class Outbox {
 public:
  using ValueOf = std::function<std::span<const double>(Index entry)>;

  Outbox() = default;
  Outbox(size_t entries, size_t width) : width_(width), deltas_(entries * width), queued_(entries) {}

  // Stays behind unless the entry is queued. Whoever sends it clears it.
  std::span<double> delta(Index entry) { return {&deltas_[entry * width_], width_}; }
  void queue(Index entry) {
    if (queued_[entry]) return;
    queued_[entry] = 1;
    queue_.push_back(entry);
  }
  size_t waiting() const { return queue_.size(); }

  // Takes the share, rounded up, off the queue.
  std::vector<Index> take(const OutboxSelection& selection, const ValueOf& value_of, SeededRandom& random);

 private:
  void move_to_front(size_t count, const std::function<double(Index)>& urgency);

  size_t width_ = 0;
  std::vector<double> deltas_;
  std::vector<char> queued_;
  std::vector<Index> queue_;
};

}  // namespace perfcast::workloads::paramserver
