#include "instrument/runtime/cuda/absence.h"

#include <link.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "instrument/runtime/adapter.h"
#include "instrument/runtime/mpi/wrapper.h"
#include "instrument/trace/environment.h"

namespace perfcast::runtime::cuda {
namespace {

constexpr const char* driver = "libcuda.so";

std::atomic<bool> reached;
std::atomic<pid_t> asking_process;

const char* other_profiler() {
  const char* path = std::getenv(trace::injection_variable);
  return path && *path && std::strcmp(basename(path), trace::injection_library) != 0 ? path : nullptr;
}

void blame_profiler(const char* path) {
  explain_absence("another profiler is attached (%s is %.200s)", trace::injection_variable, path);
}

// A driver that is loaded and never started, as by a program that only asks for its version, lost nothing.
void explain_at_exit() {
  if (reached || asking_process != getpid()) return;
  char path[PATH_MAX];
  const char* injection = std::getenv(trace::injection_variable);
  if (!find_loaded(driver, path)) {
    explain_absence("the job looked for a CUDA driver (libcuda.so.1) and found none");
  } else if (!injection || !*injection) {
    explain_absence("Perfcast was built without CUDA, or the job has unset %s", trace::injection_variable);
  }
}

// A program that is linked with the driver never opens it.
[[gnu::constructor]] void look_for_linked_driver() {
  char path[PATH_MAX];
  const char* profiler = other_profiler();
  if (profiler && wanted() && !declined() && find_loaded(driver, path)) blame_profiler(profiler);
}

}  // namespace

void explain_absence(const char* format, ...) {
  static std::atomic<bool> explained;
  if (explained.exchange(true)) return;
  char text[768] = "GPU activity is not recorded: ";
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(text + std::strlen(text), sizeof text - std::strlen(text), format, arguments);
  va_end(arguments);
  start_recording_without_counters();
  note(text);
  save_progress();
}

bool declined() {
  const char* choice = std::getenv(trace::cupti_variable);
  return choice && std::strcmp(choice, "none") == 0;
}

void adapter_reached() { reached = true; }

void driver_asked_for() {
  // An MPI that knows CUDA looks for the driver in every job.
  if (!wanted() || declined() || mpi::outermost || asking_process.exchange(getpid()) != 0) return;
  const int saved_errno = errno;
  if (const char* profiler = other_profiler()) {
    blame_profiler(profiler);
  } else {
    std::atexit(explain_at_exit);
  }
  errno = saved_errno;
}

bool find_loaded(const char* name, char (&path)[PATH_MAX]) {
  struct Search {
    const char* name;
    char* path;
  } search{name, path};
  const auto visit = [](dl_phdr_info* library, size_t, void* data) -> int {
    const auto& [sought, found] = *static_cast<Search*>(data);
    if (std::strncmp(basename(library->dlpi_name), sought, std::strlen(sought)) != 0) return 0;
    std::snprintf(found, PATH_MAX, "%s", library->dlpi_name);
    return 1;
  };
  return dl_iterate_phdr(visit, &search) != 0;
}

}  // namespace perfcast::runtime::cuda
