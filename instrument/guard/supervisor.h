// Sees a guarded command through from its start to the end of its last process, or to the order to stop.
#pragma once

#include "instrument/guard/files/view.h"
#include "instrument/guard/invocation.h"
#include "instrument/guard/scratch.h"

namespace perfcast::guard {

// `perfcast` is 0 for a task. Returns the command's status, as waitpid gave it, once all of its processes are
// gone and the node's folders are given up. Throws Refusal.
int supervise(const Invocation& invocation, Scratch& scratch, View& view, pid_t perfcast, double began);

}  // namespace perfcast::guard
