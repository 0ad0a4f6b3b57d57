// Threads that stay alive between short parallel steps. They poll briefly for the next, then sleep.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace perfcast::workloads {

class ThreadTeam {
 public:
  explicit ThreadTeam(int size);
  ~ThreadTeam();

  int size() const { return static_cast<int>(threads_.size()) + 1; }
  // Calls step(0) on this thread and each other step(i) on thread i, waits for all, and rethrows a failure.
  void run(const std::function<void(int)>& step);

 private:
  void serve(int member);
  void attempt(int member);
  void dismiss();

  std::mutex lock_;  // guards every change, but those of threads_
  std::condition_variable started_;
  std::condition_variable finished_;
  const std::function<void(int)>* step_ = nullptr;  // null dismisses the team
  std::atomic<uint64_t> round_ = 0;
  std::atomic<int> busy_ = 0;
  std::exception_ptr failure_;
  std::vector<std::thread> threads_;
};

}  // namespace perfcast::workloads
