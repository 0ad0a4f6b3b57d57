// Waiting jobs in a policy's order. A backfill pass follows every event and starts few of them, so they lie
// in blocks that a pass can rule out whole; else an overloaded machine would cost the square of its jobs.
#pragma once

#include <tuple>
#include <vector>

#include "scheduler/job.h"

namespace perfcast::scheduler {

struct Waiting {
  double rank = 0;  // lowest first, then by `job`
  size_t job = 0;
  int64_t size = 0;
  Seconds length = 0;  // the least that it could be planned with

  bool operator<(const Waiting& other) const { return std::tie(rank, job) < std::tie(other.rank, other.job); }
};

class WaitingQueue {
 public:
  bool empty() const { return blocks_.empty(); }
  const Waiting& front() const { return blocks_.front().jobs.front(); }
  void insert(const Waiting& job);
  void erase(const Waiting& job);

  // Offers the jobs in order, and removes those that `take` accepts. Passes over a job for which
  // `could_take(size, length)` is false, so that must stay false for anything larger and longer.
  template <typename CouldTake, typename Take>
  void offer(CouldTake could_take, Take take) {
    for (size_t b = 0; b < blocks_.size(); ++b) {
      if (!could_take(blocks_[b].least_size, blocks_[b].least_length)) continue;
      const auto taken = [&](const Waiting& job) { return could_take(job.size, job.length) && take(job); };
      if (std::erase_if(blocks_[b].jobs, taken) > 0 && !mend(b)) --b;
    }
  }

 private:
  struct Block {
    std::vector<Waiting> jobs;  // never empty
    int64_t least_size = 0;
    Seconds least_length = 0;
  };

  size_t block_of(const Waiting& job) const;
  // Brings the block's least values up to date, or removes it and returns false if it is empty.
  bool mend(size_t block);

  std::vector<Block> blocks_;
};

}  // namespace perfcast::scheduler
