#include "collector/store/owner.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <sstream>

#include "base/process.h"

namespace perfcast::collector {
namespace {

// Process ids mean something only within one boot and one namespace.
std::string this_node() {
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  struct stat space{};
  stat("/proc/self/ns/pid", &space);
  return fmt::format("{}.{}.", boot, space.st_ino);
}

}  // namespace

std::string this_owner() {
  return fmt::format("{}{}.{}", this_node(), getpid(),
                     base::find_process(getpid()).value_or(base::Process{}).start_tick);
}

std::string this_owner_on_host() {
  utsname system{};
  uname(&system);
  return fmt::format("{}@{}", this_owner(), system.nodename);
}

std::string describe_owner(const std::string& owner) {
  std::istringstream parts(owner.substr(0, owner.find('@')));
  std::string boot;
  std::string space;
  pid_t id = 0;
  std::getline(std::getline(parts, boot, '.'), space, '.') >> id;
  const size_t host = owner.find('@');
  return fmt::format("{} on {}", id > 0 ? fmt::format("process {}", id) : "a process",
                     host != std::string::npos        ? owner.substr(host + 1)
                     : owner.starts_with(this_node()) ? "this node"
                                                      : "another node");
}

Presence presence_of(const std::string& owner) {
  const std::string node = this_node();
  if (!owner.starts_with(node)) return Presence::on_another_node;
  base::Process named;
  char dot = 0;
  std::istringstream(owner.substr(node.size())) >> named.id >> dot >> named.start_tick;
  const auto found = base::find_process(named.id);
  // /proc may hide other users' processes.
  if (!found) return kill(named.id, 0) != 0 && errno == ESRCH ? Presence::gone : Presence::alive;
  return found->start_tick == named.start_tick && !found->zombie ? Presence::alive : Presence::gone;
}

}  // namespace perfcast::collector
