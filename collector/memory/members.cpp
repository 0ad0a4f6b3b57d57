#include "collector/memory/members.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <memory>
#include <set>
#include <sstream>

#include "base/descriptor.h"
#include "instrument/trace/environment.h"
#include "instrument/trace/meter.h"

namespace perfcast::collector {
namespace {

// A launcher's child takes the job's environment only after its prolog.
constexpr double undecided_seconds = 10;
constexpr unsigned long fork_flag = 0x40;  // the kernel's PF_FORKNOEXEC

// None for a process that has ended.
std::optional<Member> read_member(pid_t id) {
  const std::string stat = proc_text(id, "stat");
  const size_t open = stat.find('(');
  const size_t close = stat.rfind(')');
  if (close == std::string::npos) return std::nullopt;
  Member member{.name = stat.substr(open + 1, close - open - 1)};
  std::istringstream fields(stat.substr(close + 1));
  std::string skipped;
  const auto skip = [&](int count) {
    while (count-- > 0) fields >> skipped;
  };
  unsigned long flags = 0;
  skip(1), fields >> member.parent, skip(4), fields >> flags, skip(12), fields >> member.started;
  member.is_fork = flags & fork_flag;
  member.started /= static_cast<double>(sysconf(_SC_CLK_TCK));
  return member;
}

std::set<pid_t> all_processes() {
  std::set<pid_t> ids;
  const std::unique_ptr<DIR, int (*)(DIR*)> proc(opendir("/proc"), closedir);
  while (const dirent* entry = proc ? readdir(proc.get()) : nullptr) {
    if (const long id = std::strtol(entry->d_name, nullptr, 10); id > 0)
      ids.insert(ids.end(), static_cast<pid_t>(id));
  }
  return ids;
}

}  // namespace

std::string proc_text(const std::string& path) {
  const base::Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 8192> buffer{};
  for (ssize_t size = 0; (size = read(file.get(), buffer.data(), buffer.size())) > 0;)
    text.append(buffer.data(), size);
  return text;
}

std::string proc_text(pid_t id, const char* name) {
  return proc_text("/proc/" + std::to_string(id) + "/" + name);
}

Members::Members(const std::string& trace_folder, const std::string& node)
    : folder_entry_('\0' + (trace::folder_variable + ("=" + trace_folder)) + '\0'), node_(node) {}

void Members::add(pid_t id) {
  if (const auto member = read_member(id)) members_[id] = *member;
}

bool Members::has_job_environment(pid_t id) const {
  const std::string environment = '\0' + proc_text(id, "environ");
  const std::string label = '\0' + (trace::node_variable + std::string("="));
  const size_t node = environment.find(label);
  return environment.find(folder_entry_) != std::string::npos &&
         node_ == (node == std::string::npos ? "" : &environment[node + label.size()]);
}

const std::map<pid_t, Member>& Members::find() {
  const std::set<pid_t> ids = all_processes();
  const auto has_ended = [&](const auto& process) { return !ids.contains(process.first); };
  std::erase_if(members_, has_ended);
  std::erase_if(outsiders_, has_ended);
  timespec now{};
  clock_gettime(CLOCK_BOOTTIME, &now);
  for (const pid_t id : ids) {
    const auto outsider = outsiders_.find(id);
    if (outsider != outsiders_.end() &&
        static_cast<double>(now.tv_sec) > outsider->second + undecided_seconds)
      continue;
    const std::optional<Member> process = read_member(id);
    if (!process) continue;
    if (members_.contains(id) || members_.contains(process->parent) || has_job_environment(id)) {
      members_[id] = *process;
      outsiders_.erase(id);
    } else {
      outsiders_[id] = process->started;
    }
  }
  return members_;
}

}  // namespace perfcast::collector
