// The library that CUDA_INJECTION64_PATH names. It is apart from the runtime because a preloaded
// InitializeInjection would take the place of other profilers' own.
#include "instrument/runtime/cuda/injection.h"

// NOLINTNEXTLINE(readability-redundant-declaration): a launcher may have dropped the preload.
extern "C" [[gnu::weak]] void perfcast_cuda_starting_v1();

// The driver calls it once, from cuInit. Success, always: a fault of ours must not fail that call.
extern "C" [[gnu::visibility("default")]] int InitializeInjection() {
  if (perfcast_cuda_starting_v1) perfcast_cuda_starting_v1();
  return 1;
}
