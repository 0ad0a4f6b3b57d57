// What the kernel tells of a process or thread, mostly through /proc.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "instrument/guard/system.h"

namespace perfcast::guard {

std::string proc_path(pid_t process, std::string_view name);
std::string descriptor_path(pid_t process, long descriptor);
// The same, or with AT_FDCWD that of the working folder.
std::string open_path(pid_t thread, int descriptor);
// The value after "NAME:" in a file of /proc.
std::optional<std::string> proc_field(const std::string& path, std::string_view name);

// As ps shows it: 'S' asleep, 't' stopped for its tracer, 'Z' ended. Also 'Z' where there is none.
char state_of(pid_t thread);
// The system call in which it sleeps.
std::optional<long> waiting_call(pid_t thread);
// Those of its process, but for itself and the threads of Perfcast's runtime.
std::vector<pid_t> other_threads(pid_t thread);
// Each with what it is: a path, or such as "socket:[1234]".
std::vector<std::pair<int, std::string>> descriptors_of(pid_t process);

struct DescriptorState {
  int flags = 0;  // as for open, with O_CLOEXEC
  long position = 0;
  bool holds_lock = false;
};

DescriptorState descriptor_state(pid_t thread, int descriptor);

// It takes Linux 5.6.
bool can_borrow_descriptors();
// A copy of another process's descriptor.
File borrow_descriptor(pid_t process, int descriptor);

}  // namespace perfcast::guard
