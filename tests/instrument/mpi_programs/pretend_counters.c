// Gives any machine hardware counters for the real PAPI to drive: cycles count the task's nanoseconds, and
// instructions its page faults. Cache misses open but cannot be read, branches have a register for half of the
// time, and other hardware events do not exist.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <perfmon/pfmlib.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

// PAPI starts only where libpfm4 knows the processor. Whatever the real one is, this one has just the kernel's
// generic events; with PRETEND_UNKNOWN_PROCESSOR it is not known.
pfm_err_t pfm_get_pmu_info(pfm_pmu_t pmu, pfm_pmu_info_t* info) {
  pfm_err_t (*real)(pfm_pmu_t, pfm_pmu_info_t*) = dlsym(RTLD_NEXT, "pfm_get_pmu_info");
  const pfm_err_t status = real(pmu, info);
  if (status != PFM_SUCCESS) return status;
  if (pmu != PFM_PMU_PERF_EVENT) return PFM_ERR_NOTSUPP;
  if (!getenv("PRETEND_UNKNOWN_PROCESSOR")) {
    info->type = PFM_PMU_TYPE_CORE;
    info->is_dfl = 1;
    info->num_cntrs = 8;
  }
  return status;
}

static int takes_turns = -1;  // a descriptor of branches

long syscall(long number, ...) {
  long (*real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
  long words[6];
  va_list arguments;
  va_start(arguments, number);
  for (int i = 0; i < 6; ++i) words[i] = va_arg(arguments, long);
  va_end(arguments);

  struct perf_event_attr event;
  if (number == SYS_perf_event_open && ((struct perf_event_attr*)words[0])->type != PERF_TYPE_SOFTWARE) {
    event = *(struct perf_event_attr*)words[0];
    if (event.type == PERF_TYPE_HARDWARE && event.config == PERF_COUNT_HW_CACHE_MISSES) {
      return open("/dev/null", O_RDONLY);
    }
    const int branches = event.config == PERF_COUNT_HW_BRANCH_INSTRUCTIONS;
    if (event.type != PERF_TYPE_HARDWARE || (event.config > PERF_COUNT_HW_INSTRUCTIONS && !branches)) {
      errno = ENOENT;
      return -1;
    }
    event.type = PERF_TYPE_SOFTWARE;
    event.config =
        event.config == PERF_COUNT_HW_CPU_CYCLES ? PERF_COUNT_SW_TASK_CLOCK : PERF_COUNT_SW_PAGE_FAULTS;
    words[0] = (long)&event;
    const long descriptor = real(number, words[0], words[1], words[2], words[3], words[4]);
    if (branches) takes_turns = descriptor;
    // The calling thread's, for loses_counters.c.
    FILE* leader = event.pinned && (pid_t)words[1] == 0 ? fopen("leader", "w") : NULL;
    if (leader) fprintf(leader, "%ld\n", descriptor), fclose(leader);
    return descriptor;
  }
  return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

// A pinned event that has lost the hardware reads as the end of a file.
ssize_t read(int descriptor, void* bytes, size_t size) {
  char mark[32];
  snprintf(mark, sizeof mark, "lost.%d.%d", getpid(), descriptor);
  const ssize_t got = access(mark, F_OK) == 0 ? 0 : syscall(SYS_read, descriptor, bytes, size);
  // The count, the time enabled and the time running.
  if (descriptor == takes_turns && got == 3 * sizeof(uint64_t)) ((uint64_t*)bytes)[2] /= 2;
  return got;
}
