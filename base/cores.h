// The cores that this process may run on.
#pragma once

#include <sched.h>

#include <vector>

namespace perfcast::base {

// The system's numbers of them, rising; at least one.
inline std::vector<int> allowed_cores() {
  cpu_set_t allowed{};
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return {0};
  std::vector<int> cores;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &allowed)) cores.push_back(core);
  }
  return cores;
}

}  // namespace perfcast::base
