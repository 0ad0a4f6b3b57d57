// A process that cleans up after a guard that is killed, or after Perfcast. It sleeps in a session of its own
// and under another name, so that what kills those passes it by.
#pragma once

#include <functional>

#include "instrument/guard/scratch.h"

namespace perfcast::guard {

class Janitor {
 public:
  // `clean` runs if this process ends without dismissing it. Then, where `perfcast` is not 0, it removes the
  // scratch folder unless that process lives to do so.
  Janitor(const Scratch& scratch, pid_t perfcast, const std::function<void()>& clean);
  void dismiss() const { wakes_it_.write("."); }

 private:
  File wakes_it_;
};

// All that the probe has left on this node.
void sweep(const Scratch& scratch);

}  // namespace perfcast::guard
