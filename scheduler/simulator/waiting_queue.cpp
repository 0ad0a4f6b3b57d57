#include "scheduler/simulator/waiting_queue.h"

#include <algorithm>

namespace perfcast::scheduler {
namespace {

// Near the square root of the longest queues.
constexpr size_t largest_block = 128;

}  // namespace

size_t WaitingQueue::block_of(const Waiting& job) const {
  const auto ends_before = [&](const Block& block) { return block.jobs.back() < job; };
  return std::partition_point(blocks_.begin(), blocks_.end() - 1, ends_before) - blocks_.begin();
}

void WaitingQueue::insert(const Waiting& job) {
  if (blocks_.empty()) blocks_.emplace_back();
  const size_t block = block_of(job);
  std::vector<Waiting>& jobs = blocks_[block].jobs;
  jobs.insert(std::upper_bound(jobs.begin(), jobs.end(), job), job);
  if (jobs.size() > largest_block) {
    Block upper = {.jobs = {jobs.begin() + largest_block / 2, jobs.end()}};
    jobs.resize(largest_block / 2);
    blocks_.insert(blocks_.begin() + block + 1, std::move(upper));
    mend(block + 1);
  }
  mend(block);
}

void WaitingQueue::erase(const Waiting& job) {
  const size_t block = block_of(job);
  std::vector<Waiting>& jobs = blocks_[block].jobs;
  jobs.erase(std::lower_bound(jobs.begin(), jobs.end(), job));
  mend(block);
}

bool WaitingQueue::mend(size_t block) {
  Block& own = blocks_[block];
  if (own.jobs.empty()) {
    blocks_.erase(blocks_.begin() + block);
    return false;
  }
  own.least_size = std::ranges::min_element(own.jobs, {}, &Waiting::size)->size;
  own.least_length = std::ranges::min_element(own.jobs, {}, &Waiting::length)->length;
  return true;
}

}  // namespace perfcast::scheduler
