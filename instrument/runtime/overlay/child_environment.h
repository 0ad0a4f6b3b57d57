// Keeps a child under the probe when the job gives it an environment without Perfcast's variables.
#pragma once

#include <cstddef>

namespace perfcast::overlay {

// The bytes that repair_environment needs, for the caller to take from its stack.
size_t repair_bytes(char* const* environment);

// The environment with our libraries added to LD_PRELOAD and LD_LIBRARY_PATH and the PERFCAST_ variables
// back. What the job put there stays. `environment` may be null.
char** repair_environment(char* const* environment, void* memory);

// The same for this process, before libc starts a shell by itself. False when out of memory.
bool repair_own_environment();

}  // namespace perfcast::overlay
