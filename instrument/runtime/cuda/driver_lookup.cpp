// Sees a process look for the CUDA driver. Where there is none, nothing else tells that it wanted a GPU.
#include <dlfcn.h>

#include <atomic>
#include <cstring>

#include "instrument/runtime/cuda/absence.h"

// Must compile to a tail call, as the loader takes RUNPATH and $ORIGIN from the return address. Other
// processors have none across libraries.
#if defined(__x86_64__) || defined(__aarch64__)
extern "C" [[gnu::visibility("default")]] void* dlopen(const char* name, int flags) noexcept {
  using Open = void* (*)(const char*, int) noexcept;
  static std::atomic<Open> next;
  if (!next) next = reinterpret_cast<Open>(dlsym(RTLD_NEXT, "dlopen"));
  if (name && (flags & RTLD_NOLOAD) == 0 && std::strcmp(name, "libcuda.so.1") == 0)
    perfcast::runtime::cuda::driver_asked_for();
  return next.load()(name, flags);
}
#endif
