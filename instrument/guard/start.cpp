#include "instrument/guard/start.h"

#include <poll.h>

#include <cstdio>
#include <cstring>
#include <map>

#include "instrument/guard/commands/srun.h"

namespace perfcast::guard {
namespace {

// What is piped into `mail` comes at once.
constexpr int input_wait_ms = 100;

[[noreturn]] void fail(const std::string& what, int status) {
  std::fprintf(stderr, "%s: %s\n", what.c_str(), std::strerror(errno));
  _exit(status);
}

// Tasks that share a file append to it, and the first on the node empties it.
void redirect(const std::string& pattern, int stream, bool appends) {
  if (pattern.empty()) return;
  const bool empties = !appends && (variable("SLURM_LOCALID") == "0" || names_each_task(pattern));
  const int flags =
      stream == STDIN_FILENO ? O_RDONLY : O_WRONLY | O_CREAT | O_APPEND | (empties ? O_TRUNC : 0);
  const std::string name = expand_file_pattern(pattern);
  const File file(name, flags, DEFFILEMODE);
  if (!file.is_open() || dup2(file.descriptor(), stream) < 0) fail(name, 1);
}

}  // namespace

void replace_inherited_descriptors(bool is_first) {
  std::map<std::tuple<dev_t, ino_t, int, off_t>, int> replaced;
  for (const std::string& name : names_in("/proc/self/fd")) {
    const int descriptor = std::stoi(name);
    const int flags = fcntl(descriptor, F_GETFL);
    struct stat file{};
    if (fstat(descriptor, &file) != 0 || (fcntl(descriptor, F_GETFD) & FD_CLOEXEC) || (flags & O_PATH))
      continue;
    const bool writes = (flags & O_ACCMODE) != O_RDONLY;
    // Whoever reads such a pipe may write a file. A launcher's pipes are the task's own.
    const bool leads_out =
        is_first && descriptor > STDERR_FILENO && S_ISFIFO(file.st_mode) && (flags & O_ACCMODE) == O_WRONLY;
    if (!leads_out && !(S_ISREG(file.st_mode) && file.st_nlink > 0) && !(S_ISBLK(file.st_mode) && writes))
      continue;
    const off_t offset = lseek(descriptor, 0, SEEK_CUR);
    const auto [twin, is_new] = replaced.try_emplace({file.st_dev, file.st_ino, flags, offset}, descriptor);
    if (!is_new) {
      dup2(twin->second, descriptor);
      continue;
    }
    File own = leads_out ? File() : File("/proc/self/fd/" + name, flags & ~O_NOFOLLOW);
    if (!own.is_open() && writes) own = File("/dev/null", O_RDWR);
    if (!own.is_open()) continue;
    lseek(own.descriptor(), offset, SEEK_SET);
    if (dup2(own.descriptor(), descriptor) < 0) fail("descriptor " + name, 1);
  }
}

void run_command(const Invocation& invocation) {
  // As Slurm does, where the folder is missing on this node.
  if (!invocation.folder.empty()) {
    const std::string folder = access(invocation.folder.c_str(), X_OK) == 0 ? invocation.folder : "/tmp";
    if (chdir(folder.c_str()) == 0) setenv("PWD", folder.c_str(), 1);
  }
  redirect(invocation.input, STDIN_FILENO, false);
  redirect(invocation.output, STDOUT_FILENO, invocation.appends);
  redirect(invocation.errors, STDERR_FILENO, invocation.appends || invocation.errors == invocation.output);
  std::vector<char*> words;
  words.reserve(invocation.command.size() + 1);
  for (const std::string& word : invocation.command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  execvp(words[0], words.data());
  // Launchers look in the working folder too.
  if (errno == ENOENT && invocation.mode == Invocation::Mode::task) execv(words[0], words.data());
  fail(invocation.command[0], errno == ENOENT ? not_found_status : cannot_run_status);
}

// A writer would die of SIGPIPE, and fail its pipeline.
void stand_in_for_held_command() {
  struct stat input{};
  if (fstat(STDIN_FILENO, &input) == 0 && S_ISFIFO(input.st_mode)) {
    std::array<char, 1 << 16> buffer;
    pollfd wait{STDIN_FILENO, POLLIN};
    while (poll(&wait, 1, input_wait_ms) > 0 && read(STDIN_FILENO, buffer.data(), buffer.size()) > 0) {
    }
  }
  _exit(0);
}

}  // namespace perfcast::guard
