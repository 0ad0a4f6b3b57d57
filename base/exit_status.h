// Exit statuses that mean the same in many programs.
#pragma once

namespace perfcast::base {

// Of timeout(1), and of `perfcast run`.
inline constexpr int timeout_status = 124;
// A shell, srun and mpirun exit with this plus the number of the signal that ended their child.
inline constexpr int signal_status_base = 128;

}  // namespace perfcast::base
