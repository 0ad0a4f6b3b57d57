#include "base/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <sstream>
#include "base/text.h"

namespace perfcast::base {
namespace {

namespace fs = std::filesystem;

std::vector<char*> pointers(std::vector<std::string>& texts) {
  std::vector<char*> all;
  all.reserve(texts.size() + 1);
  for (std::string& text : texts) all.push_back(text.data());
  all.push_back(nullptr);
  return all;
}

std::vector<std::string> environment_for(const Command& command) {
  std::vector<std::string> all;
  for (char** entry = environ; *entry; ++entry) {
    const auto hides = [&](const std::string& start) { return std::string_view(*entry).starts_with(start); };
    if (!command.environment.contains(std::string(*entry, std::strcspn(*entry, "="))) &&
        std::ranges::none_of(command.hidden, hides))
      all.emplace_back(*entry);
  }
  for (const auto& [name, value] : command.environment) all.push_back(fmt::format("{}={}", name, value));
  return all;
}

bool append_to(const fs::path& path, int stream) {
  if (path.empty()) return true;
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  return file >= 0 && dup2(file, stream) >= 0;
}

bool redirect(const Command& command) {
  const std::array given{command.input, command.streams[0], command.streams[1]};
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
    if (given[stream] >= 0 && dup2(given[stream], stream) < 0) return false;
  }
  return append_to(command.output, STDOUT_FILENO) &&
         (command.errors.empty() ? command.output.empty() || dup2(STDOUT_FILENO, STDERR_FILENO) >= 0
                                 : append_to(command.errors, STDERR_FILENO));
}

}  // namespace

// A child of vfork or posix_spawn would inherit this process's peak memory as its own.
pid_t start(const Command& command, const sigset_t& blocked) {
  std::vector<std::string> words = command.words;
  std::vector<std::string> environment = environment_for(command);
  const std::vector<char*> argv = pointers(words);
  const std::vector<char*> envp = pointers(environment);
  int report[2];
  if (pipe2(report, O_CLOEXEC) != 0) throw Error(fmt::format("cannot make a pipe: {}", std::strerror(errno)));
  const pid_t child = fork();
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, command.signal_at_our_death);
    sigprocmask(SIG_SETMASK, &blocked, nullptr);
    if (redirect(command)) execvpe(argv[0], argv.data(), envp.data());
    const int reason = errno;
    _exit(write(report[1], &reason, sizeof reason) > 0 ? 127 : 126);
  }
  int reason = errno;
  close(report[1]);
  const bool failed = child < 0 || read(report[0], &reason, sizeof reason) > 0;
  close(report[0]);
  if (!failed) return child;
  if (child > 0) waitpid(child, nullptr, 0);
  throw CannotStart(fmt::format("cannot start {}: {}", words[0], std::strerror(reason)),
                    reason == ENOENT ? 127 : 126);
}

std::string variable_text(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value ? value : "";
}

std::optional<fs::path> find_program(const std::string& word) {
  const auto runs = [](const fs::path& path) {
    std::error_code ignored;
    return fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
  };
  if (word.find('/') != std::string::npos) return runs(word) ? std::optional<fs::path>(word) : std::nullopt;
  const char* search = std::getenv("PATH");
  for (const std::string& folder : split(search ? search : "/usr/bin:/bin", ':')) {
    if (runs(fs::path(folder) / word)) return fs::path(folder) / word;
  }
  return std::nullopt;
}

std::optional<Process> find_process(pid_t id) {
  std::string stat;
  std::ifstream file(fmt::format("/proc/{}/stat", id));
  std::getline(file, stat, '\0');
  const size_t open = stat.find('(');
  const size_t close = stat.rfind(')');
  if (close == std::string::npos) return std::nullopt;
  Process process{.id = id, .name = stat.substr(open + 1, close - open - 1)};
  std::istringstream fields(stat.substr(close + 1));
  std::string state;
  fields >> state >> process.parent;
  process.zombie = state == "Z";
  constexpr int fields_before_start = 17;
  for (int i = 0; i < fields_before_start; ++i) fields >> state;
  fields >> process.start_tick;
  return process;
}

std::vector<Process> descendants(pid_t ancestor) {
  std::multimap<pid_t, Process> children;
  for (const auto& entry : fs::directory_iterator("/proc")) {
    const auto id = static_cast<pid_t>(std::strtol(entry.path().filename().c_str(), nullptr, 10));
    if (auto process = id > 0 ? find_process(id) : std::nullopt) children.emplace(process->parent, *process);
  }
  std::vector<Process> found;
  for (size_t visited = 0; visited <= found.size(); ++visited) {
    const auto [first, last] = children.equal_range(visited == 0 ? ancestor : found[visited - 1].id);
    for (auto child = first; child != last; ++child) found.push_back(child->second);
  }
  return found;
}

}  // namespace perfcast::base
