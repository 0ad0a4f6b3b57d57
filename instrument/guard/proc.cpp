#include "instrument/guard/proc.h"

#include <sys/syscall.h>

namespace perfcast::guard {
namespace {

std::optional<std::string> field_in(const std::string& content, std::string_view name) {
  const std::string text = "\n" + content;
  const size_t label = text.find("\n" + std::string(name) + ":");
  if (label == std::string::npos) return std::nullopt;
  const size_t start = text.find_first_not_of(" \t", label + name.size() + 2);
  return text.substr(start, text.find('\n', start) - start);
}

}  // namespace

std::string proc_path(pid_t process, std::string_view name) {
  return join("/proc/" + std::to_string(process), name);
}

std::string descriptor_path(pid_t process, long descriptor) {
  return proc_path(process, "fd/" + std::to_string(descriptor));
}

std::string open_path(pid_t thread, int descriptor) {
  return descriptor == AT_FDCWD ? proc_path(thread, "cwd") : descriptor_path(thread, descriptor);
}

std::optional<std::string> proc_field(const std::string& path, std::string_view name) {
  return field_in(content_of(path), name);
}

char state_of(pid_t thread) { return proc_field(proc_path(thread, "status"), "State").value_or("Z")[0]; }

std::optional<long> waiting_call(pid_t thread) {
  const std::string call = content_of(proc_path(thread, "syscall"));
  return std::isdigit(call[0]) ? std::optional(std::stol(call)) : std::nullopt;
}

std::vector<pid_t> other_threads(pid_t thread) {
  std::vector<pid_t> others;
  for (const std::string& name : names_in(proc_path(thread, "task"))) {
    const pid_t other = std::stoi(name);
    if (other != thread && content_of(proc_path(other, "comm")) != "perfcast\n") others.push_back(other);
  }
  return others;
}

std::vector<std::pair<int, std::string>> descriptors_of(pid_t process) {
  std::vector<std::pair<int, std::string>> all;
  for (const std::string& name : names_in(proc_path(process, "fd")))
    all.emplace_back(std::stoi(name), link_target(proc_path(process, "fd/" + name)).value_or(""));
  return all;
}

DescriptorState descriptor_state(pid_t thread, int descriptor) {
  const std::string about = content_of(proc_path(thread, "fdinfo/" + std::to_string(descriptor)));
  return {std::stoi(field_in(about, "flags").value_or("0"), nullptr, 8),
          std::stol(field_in(about, "pos").value_or("0")), field_in(about, "lock").has_value()};
}

bool can_borrow_descriptors() { return !borrow_descriptor(getpid(), -1).is_open() && errno == EBADF; }

File borrow_descriptor(pid_t process, int descriptor) {
  const File handle(syscall(SYS_pidfd_open, process, 0));
  return handle.is_open() ? File(syscall(SYS_pidfd_getfd, handle.descriptor(), descriptor, 0)) : File();
}

}  // namespace perfcast::guard
