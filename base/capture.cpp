#include "base/capture.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstring>
#include <thread>

#include "base/descriptor.h"
#include "base/exit_status.h"
#include "base/files.h"
#include "base/held_signals.h"

namespace perfcast::base {
namespace {

constexpr size_t most_captured_bytes = size_t{4} << 30;  // sacct's answer for months of a large site

constexpr std::chrono::milliseconds poll_pause{2};

// Unlike a pipe, it never makes its writer wait for the reader.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view bytes = {}) : file_(memfd_create("capture", MFD_CLOEXEC)) {
    if (!file_ || pwrite(file_.get(), bytes.data(), bytes.size(), 0) != std::ssize(bytes))
      throw Error(fmt::format("cannot make a file in memory: {}", std::strerror(errno)));
  }

  int descriptor() const { return file_.get(); }
  std::string path() const { return fmt::format("/proc/self/fd/{}", file_.get()); }

 private:
  Descriptor file_;
};

}  // namespace

Captured capture(Command command, double timeout_seconds, std::string_view input) {
  const MemoryFile in(input);
  const MemoryFile out;
  const MemoryFile err;
  command.input = in.descriptor();
  command.output = out.path();
  command.errors = err.path();
  command.signal_at_our_death = SIGKILL;
  std::signal(SIGCHLD, SIG_DFL);  // Were it ignored, the exit status would be lost.
  const pid_t child = start(command, signal_set({}));

  Captured captured;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(timeout_seconds);
  int status = 0;
  for (; waitpid(child, &status, WNOHANG) == 0; std::this_thread::sleep_for(poll_pause)) {
    captured.timed_out = std::chrono::steady_clock::now() > deadline;
    if (captured.timed_out) kill(child, SIGKILL);
  }
  captured.status = WIFSIGNALED(status) ? signal_status_base + WTERMSIG(status) : WEXITSTATUS(status);
  captured.out = read_file(out.path(), most_captured_bytes);
  captured.err = read_file(err.path());
  return captured;
}

}  // namespace perfcast::base
