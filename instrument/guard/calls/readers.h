// A descriptor that was opened for reading before its file was copied would never show the job's changes, as
// to `tail -f`. So its process is made to take one of the copy in its place, ahead of its next system call.
#pragma once

#include <string>
#include <unordered_set>

#include "instrument/guard/tracing/processes.h"

namespace perfcast::guard {

class Readers {
 public:
  explicit Readers(Processes& processes) : processes_(processes) {}

  void has_opened(const std::string& real) { opened_.insert(std::hash<std::string>()(real)); }
  // `copier` is the thread that is stopped for it.
  void move_to_copy(const std::string& real, const std::string& copy, Thread& copier);

 private:
  Processes& processes_;
  std::unordered_set<size_t> opened_;  // spares most copies a look at every descriptor
};

}  // namespace perfcast::guard
