#include "workloads/bsp_density/team.h"

#include <algorithm>
#include <chrono>
#include <utility>

namespace perfcast::workloads::bsp {
namespace {

// Longer than the serial part of a level, and short beside a time slice.
constexpr std::chrono::microseconds longest_spin{500};

// False if it was not ready in time.
template <typename Ready>
bool spin_until(const Ready& ready) {
  const auto deadline = std::chrono::steady_clock::now() + longest_spin;
  while (!ready()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
  }
  return true;
}

}  // namespace

Team::Team(int size) {
  try {
    for (int member = 1; member < size; ++member) threads_.emplace_back([this, member] { serve(member); });
  } catch (...) {
    dismiss();
    throw;
  }
}

Team::~Team() { dismiss(); }

void Team::deal(uint64_t items, uint64_t step, const Work& work) {
  if (items <= step || threads_.empty()) {
    for (uint64_t first = 0; first < items; first += step) work({first, std::min(first + step, items)}, 0);
    return;
  }
  work_ = &work;
  items_ = items;
  step_ = step;
  const uint64_t runs = (items + step - 1) / step;
  unfinished_ = runs;
  unclaimed_ = runs;
  if (sleepers_ > 0) {
    const std::lock_guard held(lock_);
    called_.notify_all();
  }
  take_runs(0);
  const auto finished = [&] { return unfinished_ == 0; };
  if (!spin_until(finished)) {
    std::unique_lock held(lock_);
    finished_.wait(held, finished);
  }
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void Team::take_runs(int member) {
  for (uint64_t left = unclaimed_; left > 0;) {
    if (!unclaimed_.compare_exchange_weak(left, left - 1)) continue;
    try {
      (*work_)({(left - 1) * step_, std::min(left * step_, items_)}, member);
    } catch (...) {
      const std::lock_guard held(lock_);
      failure_ = std::current_exception();
    }
    if (--unfinished_ == 0 && member != 0) {
      const std::lock_guard held(lock_);
      finished_.notify_one();
    }
    left = unclaimed_;
  }
}

void Team::serve(int member) {
  const auto is_called = [&] { return unclaimed_ > 0 || dismissed_; };
  while (!dismissed_) {
    take_runs(member);
    if (spin_until(is_called)) continue;
    std::unique_lock held(lock_);
    ++sleepers_;
    // One that wakes too late for its step spins again, and so is in time for the next.
    if (!is_called()) called_.wait(held);  // NOLINT(bugprone-spuriously-wake-up-functions)
    --sleepers_;
  }
}

void Team::dismiss() {
  {
    const std::lock_guard held(lock_);
    dismissed_ = true;
  }
  called_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

}  // namespace perfcast::workloads::bsp
