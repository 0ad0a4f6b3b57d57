#include "instrument/runtime/cuda/cupti_library.h"

#include <cupti_version.h>
#include <dlfcn.h>
#include <glob.h>
#include <sys/auxv.h>

#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <string_view>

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
                                 offsetof(Kernel, deviceId) == offsetof(KernelRecord, deviceId) &&
                                 offsetof(Kernel, name) == offsetof(KernelRecord, name);

template <typename Copy>
constexpr bool reads_as_copy =
    offsetof(Copy, copyKind) == offsetof(CopyRecord, copyKind) &&
    offsetof(Copy, deviceId) == offsetof(CopyRecord, deviceId) &&
    offsetof(Copy, bytes) == offsetof(CopyRecord, bytes) &&
    offsetof(Copy, start) == offsetof(CopyRecord, start) && offsetof(Copy, end) == offsetof(CopyRecord, end);

static_assert(reads_as_kernel<CUpti_ActivityKernel6> && reads_as_kernel<CUpti_ActivityKernel7> &&
              reads_as_kernel<CUpti_ActivityKernel8> && reads_as_kernel<CUpti_ActivityKernel9>);
static_assert(reads_as_copy<CUpti_ActivityMemcpy4> && reads_as_copy<CUpti_ActivityMemcpy5> &&
              reads_as_copy<CUpti_ActivityMemcpyPtoP2> && reads_as_copy<CUpti_ActivityMemcpyPtoP4>);
#if CUPTI_API_VERSION >= 130000
static_assert(reads_as_kernel<CUpti_ActivityKernel10> && reads_as_copy<CUpti_ActivityMemcpy6>);
#endif

template <typename Function>
bool find(Function& function, void* library, const char* name) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  return function != nullptr;
}

class Loader {
 public:
  Loader(Cupti& cupti, CUptiResult (*start)()) : cupti_(cupti), start_(start) {}

  // The job's own comes first: two in one process compete for the driver, and the job would get ours if it
  // asked later for one of the same name. Toolkits keep theirs in a folder that modules seldom put on the
  // library path.
  void search() {
    char path[PATH_MAX];
    if (find_loaded("libcupti", path)) return attempt(path);
    if (const char* chosen = std::getenv(trace::cupti_variable); chosen && *chosen) return attempt(chosen);
    if (search_environments()) return;
    for (const char* name : {"libcupti.so." CUDA_MAJOR, "libcupti.so.12", "libcupti.so"}) attempt(name);
    for (const char* toolkit : {static_cast<const char*>(std::getenv("CUDA_HOME")), CUDA_FOLDER}) {
      for (const char* folder : {"extras/CUPTI/lib64", "lib64", "lib"}) {
        std::snprintf(path, sizeof path, "%s/%s/libcupti.so", toolkit ? toolkit : "", folder);
        if (toolkit) attempt(path);
      }
    }
  }

  bool has_started() const { return has_started_; }
  const char* reason() const { return reason_; }

 private:
  // That of pip or conda. A script with its interpreter in its first line has that as its first argument.
  bool search_environments() {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const auto* started = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
    for (const std::string_view program : {started, static_cast<const char*>(program_invocation_name)}) {
      const size_t bin = program.rfind("/bin/");
      if (bin != std::string_view::npos && search_prefix(program.substr(0, bin))) return true;
    }
    return false;
  }

  // Returns whether there is one.
  bool search_prefix(std::string_view prefix) {
    char pattern[PATH_MAX];
    std::snprintf(pattern, sizeof pattern,
                  "%.*s/lib/{python3*/site-packages/nvidia/*/lib/,}libcupti.so.[0-9][0-9]{,.[0-9]}",
                  static_cast<int>(prefix.size()), prefix.data());
    glob_t found{};
    const bool exists = glob(pattern, GLOB_BRACE, nullptr, &found) == 0;
    for (size_t i = 0; exists && i < found.gl_pathc; ++i) attempt(found.gl_pathv[i]);
    globfree(&found);
    return exists;
  }

  void attempt(const char* name) {
    if (has_started_ || is_taken_) return;
    void* library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
    if (!library && !has_refusal_)
      std::snprintf(reason_, sizeof reason_, "no libcupti could be loaded (%.300s); name one in %s",
                    dlerror(), trace::cupti_variable);
    if (!library) return;
    has_started_ = start(library);
    if (!has_started_) dlclose(library);
  }

  bool start(void* library) {
    decltype(&cuptiGetVersion) get_version = nullptr;
    uint32_t version = 0;
    if (!find(get_version, library, "cuptiGetVersion") || !find_all(library))
      return refuse("%.300s", dlerror());
    if (get_version(&version) != CUPTI_SUCCESS || version < oldest_version ||
        version / versions_in_a_release > CUPTI_API_VERSION / versions_in_a_release)
      return refuse(
          "the job's libcupti has version %u, and this Perfcast reads those of CUDA 11 to " CUDA_MAJOR,
          version);
    const CUptiResult result = start_();
    is_taken_ = result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    return result == CUPTI_SUCCESS ||
           refuse(is_taken_ ? "another profiler is attached (%.100s)"
                  : result == CUPTI_ERROR_NOT_INITIALIZED
                      ? "libcupti does not start with this driver, which may be older (%.100s)"
                      : "CUPTI refused (%.100s)",
                  name_of(cupti_, result));
  }

  bool find_all(void* library) {
    return find(cupti_.result_string, library, "cuptiGetResultString") &&
           find(cupti_.subscribe, library, "cuptiSubscribe") &&
           find(cupti_.unsubscribe, library, "cuptiUnsubscribe") &&
           find(cupti_.enable_callback, library, "cuptiEnableCallback") &&
           find(cupti_.register_callbacks, library, "cuptiActivityRegisterCallbacks") &&
           find(cupti_.enable, library, "cuptiActivityEnable") &&
           find(cupti_.disable, library, "cuptiActivityDisable") &&
           find(cupti_.next_record, library, "cuptiActivityGetNextRecord") &&
           find(cupti_.dropped_records, library, "cuptiActivityGetNumDroppedRecords") &&
           find(cupti_.flush, library, "cuptiActivityFlushAll");
  }

  // The first reason stands, as its library was the likeliest.
  bool refuse(const char* format, auto detail) {
    if (!has_refusal_) std::snprintf(reason_, sizeof reason_, format, detail);
    has_refusal_ = true;
    return false;
  }

  Cupti& cupti_;
  CUptiResult (*start_)();
  char reason_[512] = {};
  bool has_refusal_ = false;
  bool is_taken_ = false;  // by another profiler
  bool has_started_ = false;
};

}  // namespace

bool load_cupti(Cupti& cupti, CUptiResult (*start)()) {
  Loader loader(cupti, start);
  loader.search();
  if (!loader.has_started()) explain_absence("%s", loader.reason());
  return loader.has_started();
}

const char* name_of(const Cupti& cupti, CUptiResult result) {
  const char* name = "an unknown error";
  cupti.result_string(result, &name);
  return name;
}

}  // namespace perfcast::runtime::cuda
