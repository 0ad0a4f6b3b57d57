#include "workloads/device/thread_team.h"

#include <chrono>
#include <utility>

namespace perfcast::workloads {
namespace {

// A thread that has slept can take a millisecond to get its core back, which is longer than many steps.
template <typename Ready>
void poll_briefly(const Ready& ready) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(1);
  while (!ready() && std::chrono::steady_clock::now() < end) std::this_thread::yield();
}

}  // namespace

ThreadTeam::ThreadTeam(int size) {
  try {
    for (int member = 1; member < size; ++member) threads_.emplace_back([this, member] { serve(member); });
  } catch (...) {
    dismiss();
    throw;
  }
}

ThreadTeam::~ThreadTeam() { dismiss(); }

void ThreadTeam::run(const std::function<void(int)>& step) {
  std::unique_lock held(lock_);
  step_ = &step;
  busy_ = size();
  ++round_;
  held.unlock();
  started_.notify_all();
  attempt(0);
  poll_briefly([&] { return busy_ == 0; });
  held.lock();
  finished_.wait(held, [&] { return busy_ == 0; });
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void ThreadTeam::serve(int member) {
  for (uint64_t served = 0;; ++served) {
    poll_briefly([&] { return round_ > served; });
    std::unique_lock held(lock_);
    started_.wait(held, [&] { return round_ > served; });
    if (!step_) return;
    held.unlock();
    attempt(member);
  }
}

void ThreadTeam::attempt(int member) {
  std::exception_ptr failure;
  try {
    (*step_)(member);
  } catch (...) {
    failure = std::current_exception();
  }
  const std::lock_guard held(lock_);
  if (!failure_) failure_ = failure;
  if (--busy_ == 0) finished_.notify_one();
}

void ThreadTeam::dismiss() {
  std::unique_lock held(lock_);
  step_ = nullptr;
  ++round_;
  held.unlock();
  started_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

}  // namespace perfcast::workloads
