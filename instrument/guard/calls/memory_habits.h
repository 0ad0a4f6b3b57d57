// Notes the ways in which a job's need of memory is other than what its processes hold.
#pragma once

#include <set>
#include <string>

#include "instrument/guard/files/place.h"
#include "instrument/guard/scratch.h"

namespace perfcast::guard {

class MemoryHabits {
 public:
  explicit MemoryHabits(Scratch& scratch) : scratch_(scratch) {}

  void opens(const std::string& program, const std::string& path, const ResolvedPath& place, int flags);
  // Adds up the job's files on tmpfs, as often as that is cheap, or at once.
  void weigh(bool is_last);

 private:
  Scratch& scratch_;
  std::set<std::string> files_;  // in their layers
  std::string mount_;
  double next_look_ = 0;
};

}  // namespace perfcast::guard
