// _exit runs no handlers, yet forked workers and many error paths end with it.
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>

#include "instrument/runtime/recorder.h"

extern "C" {

[[gnu::visibility("default")]] void _exit(int status) {
  perfcast::runtime::finish_recording();
  for (;;) syscall(SYS_exit_group, status);
}

[[gnu::visibility("default")]] void _Exit(int status) noexcept { _exit(status); }
}
