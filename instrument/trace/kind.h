// The kinds of feature, as the pass, the runtime and the trace's readers number them.
#pragma once

#include <cstdint>

namespace perfcast::trace {

// These numbers are stored in traces and in instrumented programs.
enum class Kind : uint8_t { value = 0, loop = 1, branch = 2, mpi = 3, gpu = 4, counter = 5, system = 6 };

inline constexpr const char* kind_names[] = {"value", "loop", "branch", "mpi", "gpu", "counter", "system"};

}  // namespace perfcast::trace
