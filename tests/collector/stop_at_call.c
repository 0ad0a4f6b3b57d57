// Preloaded into perfcast by suspended_writers.py.
//   STOP_AT=N        before its Nth call on the store's files, the process makes $STOP_MARK and stops
//   CLOCK_SPEED=K    its monotonic clock runs K times as fast, so that it soon gives up on a lock's owner
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static long calls;

static void count(void) {
  const char* at = getenv("STOP_AT");
  if (!at || ++calls != atol(at)) return;
  syscall(SYS_close, syscall(SYS_openat, AT_FDCWD, getenv("STOP_MARK"), O_WRONLY | O_CREAT, 0666));
  kill(getpid(), SIGSTOP);
}

// Every argument of these fits a register, so one signature passes them on.
#define COUNTED(name)                                                                        \
  long counted_##name(long a, long b, long c, long d) __asm__(#name);                        \
  long counted_##name(long a, long b, long c, long d) {                                      \
    count();                                                                                 \
    return ((long (*)(long, long, long, long))dlsym(RTLD_NEXT, #name))(a, b, c, d);          \
  }

COUNTED(open)
COUNTED(open64)
COUNTED(pwrite64)
COUNTED(ftruncate64)
COUNTED(sendfile)
COUNTED(fsync)
COUNTED(fdatasync)
COUNTED(rename)
COUNTED(unlink)
COUNTED(unlinkat)
COUNTED(remove)
COUNTED(mkdir)
COUNTED(rmdir)

int clock_gettime(clockid_t clock, struct timespec* now) {
  const int result = (int)syscall(SYS_clock_gettime, clock, now);
  const char* speed = getenv("CLOCK_SPEED");
  if (speed && clock == CLOCK_MONOTONIC) {
    const long nanoseconds = now->tv_nsec * atol(speed);
    now->tv_sec = now->tv_sec * atol(speed) + nanoseconds / 1000000000;
    now->tv_nsec = nanoseconds % 1000000000;
  }
  return result;
}
