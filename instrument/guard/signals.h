// The signals that a guard gets: its timer's, Perfcast's, and those that are meant for the job.
#pragma once

#include <csignal>
#include <vector>

namespace perfcast::guard {

class Signals {
 public:
  // Each signal interrupts a waiting call. So does the timer, which bounds the wait of one that came too
  // early.
  explicit Signals(double tick_seconds);

  // For the job's first process: it gets all as the guard got them.
  void restore() const;

  static bool is_any_pending();
  // Returns those for the job.
  static std::vector<int> take();

 private:
  sigset_t blocked_{};
  sigset_t ignored_{};
};

// With the job's status, as waitpid gave it.
[[noreturn]] void end_like(int status);

}  // namespace perfcast::guard
