// While Perfcast reads the job's output, C's stdio writes each line at once, as it does to a terminal.
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "instrument/trace/environment.h"

namespace perfcast::runtime {
namespace {

// A launcher gives a rank's two streams a pipe each. Else they share one, unless the job has a pipeline.
bool feeds_a_filter(const struct stat& output) {
  struct stat errors{};
  const bool is_rank = std::getenv("PMI_RANK") || std::getenv("PMIX_RANK") || std::getenv("SLURM_STEP_ID");
  return !is_rank && (fstat(STDERR_FILENO, &errors) != 0 || errors.st_ino != output.st_ino);
}

// Output that the job sends to a file never reaches Perfcast, and keeps its fast buffer.
[[gnu::constructor]] void buffer_by_line() {
  const char* wanted = secure_getenv(trace::line_buffer_variable);
  if (!wanted || (*wanted != '1' && *wanted != '2')) return;
  const int saved_errno = errno;
  struct stat output{};
  if (fstat(STDOUT_FILENO, &output) == 0 && (S_ISFIFO(output.st_mode) || S_ISSOCK(output.st_mode)) &&
      (*wanted == '1' || !feeds_a_filter(output)))
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
  errno = saved_errno;
}

}  // namespace
}  // namespace perfcast::runtime
