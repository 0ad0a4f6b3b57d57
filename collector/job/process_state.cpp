#include "collector/job/process_state.h"

#include <fmt/core.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <csignal>
#include <ctime>
#include <fstream>

#include "base/proc_file.h"
#include "base/text.h"
#include "instrument/trace/utilities.h"

namespace perfcast::collector {
namespace {

std::vector<std::string> listed_in(pid_t process, const char* file) {
  std::vector<std::string> entries;
  std::ifstream stream(fmt::format("/proc/{}/{}", process, file));
  for (std::string entry; std::getline(stream, entry, '\0');) entries.push_back(entry);
  return entries;
}

}  // namespace

std::optional<ProcessState> state_of_process(pid_t id) {
  // As proc(5) numbers them. The third follows the name, which may hold anything.
  enum Field : uint8_t { state = 3, user_time = 14, children_system_time = 17, start_time = 22 };
  std::string stat;
  std::ifstream file(fmt::format("/proc/{}/stat", id));
  std::getline(file, stat, '\0');
  const size_t name_end = stat.rfind(") ");
  if (name_end == std::string::npos) return std::nullopt;
  const std::vector<std::string> fields = base::split(std::string_view(stat).substr(name_end + 2), ' ');
  if (fields.size() <= start_time - state || fields[0] == "Z") return std::nullopt;
  const auto seconds = [&](int field) {
    return std::stod(fields[field - state]) / static_cast<double>(sysconf(_SC_CLK_TCK));
  };
  timespec up{};
  clock_gettime(CLOCK_BOOTTIME, &up);
  ProcessState found{
      fields[0] == "T" || fields[0] == "t",
      static_cast<double>(up.tv_sec) + 1e-9 * static_cast<double>(up.tv_nsec) - seconds(start_time)};
  for (int field = user_time; field <= children_system_time; ++field) found.cpu_seconds += seconds(field);
  return found;
}

Disposition disposition_of(pid_t id, int signal) {
  const auto is_in = [&](const char* mask) {
    return ((base::proc_field(fmt::format("/proc/{}/status", id), mask, 16).value_or(0) >> (signal - 1)) &
            1) != 0;
  };
  if (is_in("SigCgt:") || is_in("SigBlk:")) return Disposition::handled;
  return is_in("SigIgn:") || signal == SIGURG ? Disposition::ignored : Disposition::fatal;
}

std::vector<std::string> words_of_process(pid_t process) { return listed_in(process, "cmdline"); }

std::string variable_of_process(pid_t process, const std::string& name) {
  for (const std::string& setting : listed_in(process, "environ")) {
    if (setting.starts_with(name + "=")) return setting.substr(name.size() + 1);
  }
  return "";
}

// A script's process is named after the script.
bool is_shell_process(pid_t process) {
  std::error_code gone;
  return trace::is_shell(
      std::filesystem::read_symlink(fmt::format("/proc/{}/exe", process), gone).filename().string());
}

std::string this_host() {
  utsname host{};
  uname(&host);
  return host.nodename;
}

}  // namespace perfcast::collector
