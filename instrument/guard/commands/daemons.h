// Open MPI and Hydra start a daemon of their own on each node, through ssh or an agent that the user names.
// With the guard before that daemon, all that happens on the node is under it: the ranks, their working
// folder, and the files that the daemon itself writes.
#pragma once

#include <string>
#include <vector>

namespace perfcast::guard {

// If these words start such a daemon elsewhere, puts `guard` before it. Returns whether it is there now.
bool guard_daemon(std::vector<std::string>& words, const std::vector<std::string>& guard);

}  // namespace perfcast::guard
