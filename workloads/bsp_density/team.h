// Threads for steps of some tens of microseconds, of which a fit has hundreds of thousands. Waking a thread
// takes as long as such a step, so unlike ThreadTeam's they stay awake for a while, and a step never waits
// for one that has not joined it.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace perfcast::workloads::bsp {

// The items from `first` up to, but not including, `end`.
struct ItemRange {
  uint64_t first = 0;
  uint64_t end = 0;

  uint64_t size() const { return end - first; }
};

class Team {
 public:
  using Work = std::function<void(ItemRange, int member)>;

  explicit Team(int size);
  ~Team();

  int size() const { return static_cast<int>(threads_.size()) + 1; }
  // Calls `work` on runs of `step` items, each on whichever member is free; this thread is member 0. Waits
  // for all, and rethrows a failure.
  void deal(uint64_t items, uint64_t step, const Work& work);

 private:
  void serve(int member);
  void take_runs(int member);
  void dismiss();

  // A member reads these only while it holds a run, and deal() does not return before then.
  const Work* work_ = nullptr;
  uint64_t items_ = 0;
  uint64_t step_ = 0;
  std::atomic<uint64_t> unclaimed_ = 0;
  std::atomic<uint64_t> unfinished_ = 0;
  std::atomic<int> sleepers_ = 0;
  std::atomic<bool> dismissed_ = false;
  std::mutex lock_;  // held to fall asleep, to wake sleepers and to set failure_
  std::condition_variable called_;
  std::condition_variable finished_;
  std::exception_ptr failure_;
  std::vector<std::thread> threads_;
};

}  // namespace perfcast::workloads::bsp
