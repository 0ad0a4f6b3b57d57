// Samples a job's memory on this node, into its log.
#pragma once

#include <atomic>
#include <chrono>
#include <filesystem>
#include <thread>

#include "base/descriptor.h"
#include "collector/memory/memory_log.h"

namespace perfcast::collector {

class Meter {
 public:
  explicit Meter(const std::filesystem::path& trace_folder);

  void follow(pid_t first) { members_.add(first); }
  // Returns whether the job has a process here.
  bool sample();
  // Until the next sample is due, the job's largest process ends, or `wake` can be read.
  void pause(int wake = -1) const;

 private:
  double age() const;

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Members members_;
  MemoryGauge gauge_;
  MemoryLog log_;
  double cost_seconds_ = 0;
};

// The meter of the node on which Perfcast starts a job, in a thread. Its faults cost only the measurement.
class HomeMeter {
 public:
  // Before the job starts, so that the job starts no meter here.
  explicit HomeMeter(std::filesystem::path trace_folder);
  // Takes a last sample.
  ~HomeMeter();
  HomeMeter(const HomeMeter&) = delete;
  HomeMeter& operator=(const HomeMeter&) = delete;

  void follow(pid_t first) noexcept;

 private:
  std::filesystem::path folder_;
  base::Descriptor claim_;
  base::Descriptor wake_;
  std::atomic<bool> is_over_ = false;
  std::thread thread_;
};

}  // namespace perfcast::collector
