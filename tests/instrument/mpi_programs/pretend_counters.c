// Gives any machine hardware counters for the real PAPI to drive: cycles count the task's nanoseconds, and
// instructions its page faults. Cache misses open but cannot be read, and other hardware events do not exist.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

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
    if (event.type != PERF_TYPE_HARDWARE || event.config > PERF_COUNT_HW_INSTRUCTIONS) {
      errno = ENOENT;
      return -1;
    }
    event.type = PERF_TYPE_SOFTWARE;
    event.config =
        event.config == PERF_COUNT_HW_CPU_CYCLES ? PERF_COUNT_SW_TASK_CLOCK : PERF_COUNT_SW_PAGE_FAULTS;
    words[0] = (long)&event;
    const long descriptor = real(number, words[0], words[1], words[2], words[3], words[4]);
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
  return access(mark, F_OK) == 0 ? 0 : syscall(SYS_read, descriptor, bytes, size);
}
