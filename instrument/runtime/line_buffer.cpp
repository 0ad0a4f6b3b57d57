// While Perfcast reads the job's output, C's stdio writes each line at once, as it does to a terminal.
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "instrument/trace/environment.h"

namespace perfcast::runtime {
namespace {

// Output that the job sends to a file never reaches Perfcast, and keeps its fast buffer.
[[gnu::constructor]] void buffer_by_line() {
  const char* wanted = secure_getenv(trace::line_buffer_variable);
  if (!wanted || *wanted != '1') return;
  const int saved_errno = errno;
  struct stat output{};
  if (fstat(STDOUT_FILENO, &output) == 0 && (S_ISFIFO(output.st_mode) || S_ISSOCK(output.st_mode)))
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
  errno = saved_errno;
}

}  // namespace
}  // namespace perfcast::runtime
