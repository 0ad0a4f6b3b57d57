// The signals that a guard gets: its children's, Perfcast's, and those that are meant for the job.
#pragma once

#include <csignal>
#include <vector>

namespace perfcast::guard {

// They stay blocked, since one that interrupted a call to a file server would fail the job's call.
class Signals {
 public:
  Signals();

  // For the job's first process: it gets all as the guard got them.
  void restore() const;

  // Waits up to that long for any. Returns whether one came that is not a child's.
  bool await(double seconds);
  // Those for the job that have come.
  std::vector<int> take();

 private:
  int next(double seconds);

  sigset_t wanted_{};
  sigset_t blocked_before_{};
  bool ignored_children_ = false;
  std::vector<int> for_job_;
};

// With the job's status, as waitpid gave it.
[[noreturn]] void end_like(int status);

}  // namespace perfcast::guard
