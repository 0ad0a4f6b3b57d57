#include "instrument/runtime/step_mark.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>

#include "instrument/trace/environment.h"

namespace perfcast::runtime {

void mark_step(const char* trace_folder) {
  const int saved_errno = errno;
  timespec time{};
  clock_gettime(CLOCK_REALTIME, &time);
  char now[48];
  std::snprintf(now, sizeof now, "%ld.%09ld", time.tv_sec, time.tv_nsec);
  const char* asked = std::getenv(trace::srun_variable);
  const char* task = std::getenv("SLURM_PROCID");
  if (std::strcmp(program_invocation_short_name, "srun") == 0) {
    setenv(trace::srun_variable, std::getenv("SLURM_JOB_ID") ? trace::inside_allocation : now, 1);
  } else if (asked && task && std::strcmp(task, "0") == 0) {
    char path[PATH_MAX];
    std::snprintf(path, sizeof path, "%s/%s", trace_folder, trace::steps_folder);
    mkdir(path, ACCESSPERMS);
    std::snprintf(path, sizeof path, "%s/%s/%s", trace_folder, trace::steps_folder, asked);
    const char* job = std::getenv("SLURM_JOB_ID");
    if (symlink(now, path) == 0 && job && std::strcmp(asked, trace::inside_allocation) != 0) {
      std::snprintf(path, sizeof path, "%s/%s/%s%s", trace_folder, trace::steps_folder, asked,
                    trace::job_mark_extension);
      [[maybe_unused]] const int only_the_eta_needs_it = symlink(job, path);
    }
  }
  errno = saved_errno;
}

}  // namespace perfcast::runtime
