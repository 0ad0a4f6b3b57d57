#include "instrument/runtime/cuda/cupti_library.h"

#include <cupti_version.h>
#include <dlfcn.h>

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>

#include "instrument/runtime/cuda/absence.h"
#include "instrument/trace/environment.h"

namespace perfcast::runtime::cuda {
namespace {

// Versions count from 13 for CUDA 11.0 to 28 for 12.9, and then read 130000 for 13.0.
constexpr uint32_t oldest_version = 13;
constexpr uint32_t versions_in_a_release = 10000;

template <typename Kernel>
constexpr bool reads_as_kernel = offsetof(Kernel, start) == offsetof(KernelRecord, start) &&
                                 offsetof(Kernel, end) == offsetof(KernelRecord, end) &&
                                 offsetof(Kernel, gridX) == offsetof(KernelRecord, gridX) &&
                                 offsetof(Kernel, blockZ) == offsetof(KernelRecord, blockZ) &&
                                 offsetof(Kernel, name) == offsetof(KernelRecord, name);

template <typename Copy>
constexpr bool reads_as_copy =
    offsetof(Copy, copyKind) == offsetof(CopyRecord, copyKind) &&
    offsetof(Copy, bytes) == offsetof(CopyRecord, bytes) &&
    offsetof(Copy, start) == offsetof(CopyRecord, start) && offsetof(Copy, end) == offsetof(CopyRecord, end);

static_assert(reads_as_kernel<CUpti_ActivityKernel6> && reads_as_kernel<CUpti_ActivityKernel7> &&
              reads_as_kernel<CUpti_ActivityKernel8> && reads_as_kernel<CUpti_ActivityKernel9>);
static_assert(reads_as_copy<CUpti_ActivityMemcpy4> && reads_as_copy<CUpti_ActivityMemcpy5> &&
              reads_as_copy<CUpti_ActivityMemcpyPtoP2> && reads_as_copy<CUpti_ActivityMemcpyPtoP4>);
#if CUPTI_API_VERSION >= 130000
static_assert(reads_as_kernel<CUpti_ActivityKernel10> && reads_as_copy<CUpti_ActivityMemcpy6>);
#endif

void* open_library(const char* path) { return dlopen(path, RTLD_LAZY | RTLD_LOCAL); }

// The job's own comes first, as two in one process compete for the driver. Toolkits keep theirs in a folder
// that modules seldom put on the library path.
void* open_cupti() {
  char path[PATH_MAX];
  if (find_loaded("libcupti", path)) return open_library(path);
  if (const char* chosen = std::getenv(trace::cupti_variable); chosen && *chosen) return open_library(chosen);
  for (const char* name : {"libcupti.so." CUDA_MAJOR, "libcupti.so"}) {
    if (void* library = open_library(name)) return library;
  }
  for (const char* toolkit : {static_cast<const char*>(std::getenv("CUDA_HOME")), CUDA_FOLDER}) {
    for (const char* folder : {"extras/CUPTI/lib64", "lib64", "lib"}) {
      if (!toolkit) continue;
      std::snprintf(path, sizeof path, "%s/%s/libcupti.so", toolkit, folder);
      if (void* library = open_library(path)) return library;
    }
  }
  return nullptr;
}

template <typename Function>
bool find(Function& function, void* library, const char* name) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  if (!function) explain_absence("%.300s", dlerror());
  return function != nullptr;
}

}  // namespace

bool load_cupti(Cupti& cupti) {
  void* library = open_cupti();
  if (!library) {
    explain_absence("no libcupti could be loaded (%.300s); name one in %s", dlerror(), trace::cupti_variable);
    return false;
  }
  decltype(&cuptiGetVersion) get_version = nullptr;
  uint32_t version = 0;
  if (!find(get_version, library, "cuptiGetVersion")) return false;
  if (get_version(&version) != CUPTI_SUCCESS || version < oldest_version ||
      version / versions_in_a_release > CUPTI_API_VERSION / versions_in_a_release) {
    explain_absence(
        "the job's libcupti has version %u, and this Perfcast reads those of CUDA 11 to " CUDA_MAJOR,
        version);
    return false;
  }
  return find(cupti.result_string, library, "cuptiGetResultString") &&
         find(cupti.subscribe, library, "cuptiSubscribe") &&
         find(cupti.unsubscribe, library, "cuptiUnsubscribe") &&
         find(cupti.enable_callback, library, "cuptiEnableCallback") &&
         find(cupti.register_callbacks, library, "cuptiActivityRegisterCallbacks") &&
         find(cupti.enable, library, "cuptiActivityEnable") &&
         find(cupti.next_record, library, "cuptiActivityGetNextRecord") &&
         find(cupti.dropped_records, library, "cuptiActivityGetNumDroppedRecords") &&
         find(cupti.flush, library, "cuptiActivityFlushAll");
}

}  // namespace perfcast::runtime::cuda
