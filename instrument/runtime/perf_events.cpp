#include "instrument/runtime/perf_events.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <strings.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cmath>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace perfcast::runtime {
namespace {

struct KernelEvent {
  const char* name;
  uint64_t id;
  bool in_kernel = false;  // It would read 0 without the right to count there.
};

constexpr KernelEvent software_events[] = {
    {"perf::TASK-CLOCK", PERF_COUNT_SW_TASK_CLOCK},
    {"perf::CPU-CLOCK", PERF_COUNT_SW_CPU_CLOCK},
    {"perf::PAGE-FAULTS", PERF_COUNT_SW_PAGE_FAULTS},
    {"perf::FAULTS", PERF_COUNT_SW_PAGE_FAULTS},
    {"perf::MINOR-FAULTS", PERF_COUNT_SW_PAGE_FAULTS_MIN},
    {"perf::MAJOR-FAULTS", PERF_COUNT_SW_PAGE_FAULTS_MAJ},
    {"perf::CONTEXT-SWITCHES", PERF_COUNT_SW_CONTEXT_SWITCHES, true},
    {"perf::CS", PERF_COUNT_SW_CONTEXT_SWITCHES, true},
    {"perf::CPU-MIGRATIONS", PERF_COUNT_SW_CPU_MIGRATIONS, true},
    {"perf::MIGRATIONS", PERF_COUNT_SW_CPU_MIGRATIONS, true},
};

// The kernel's driver knows what these are on each processor.
constexpr KernelEvent generic_events[] = {
    {"PAPI_TOT_CYC", PERF_COUNT_HW_CPU_CYCLES},
    {"PAPI_TOT_INS", PERF_COUNT_HW_INSTRUCTIONS},
    {"PAPI_BR_INS", PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
    {"PAPI_BR_MSP", PERF_COUNT_HW_BRANCH_MISSES},
    {"perf::CYCLES", PERF_COUNT_HW_CPU_CYCLES},
    {"perf::INSTRUCTIONS", PERF_COUNT_HW_INSTRUCTIONS},
    {"perf::BRANCHES", PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
    {"perf::BRANCH-MISSES", PERF_COUNT_HW_BRANCH_MISSES},
    {"perf::CACHE-REFERENCES", PERF_COUNT_HW_CACHE_REFERENCES},
    {"perf::CACHE-MISSES", PERF_COUNT_HW_CACHE_MISSES},
};

// Events take turns where the registers are too few, and a count from part of the time is too low.
constexpr double least_running_share = 0.99;

struct EventFile {
  int number;
  uint64_t event_id;
};

// A PAPI preset may be made of several events.
EventFile noted[4 * most_event_descriptors];
size_t noted_count;

const KernelEvent* find_event(std::span<const KernelEvent> events, const char* name) {
  for (const KernelEvent& event : events) {
    if (strcasecmp(event.name, name) == 0) return &event;
  }
  return nullptr;
}

int open_event(perf_type_id type, uint64_t id, bool in_kernel, pid_t thread) {
  perf_event_attr event{.type = type, .size = sizeof event, .config = id};
  event.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  event.inherit = 1;
  event.exclude_kernel = !in_kernel;
  event.exclude_hv = 1;
  return static_cast<int>(syscall(SYS_perf_event_open, &event, thread, -1, -1, PERF_FLAG_FD_CLOEXEC));
}

// Calls `visit` with each number in a folder of /proc/self.
template <typename Visit>
void for_each_number(const char* folder, Visit visit) {
  DIR* entries = opendir(folder);
  if (!entries) return;
  while (const dirent* entry = readdir(entries)) {
    if (entry->d_name[0] != '.') visit(static_cast<int>(std::strtol(entry->d_name, nullptr, 10)));
  }
  closedir(entries);
}

// 0 when the descriptor is not a perf event's.
uint64_t event_id(int number) {
  uint64_t id = 0;
  return ioctl(number, PERF_EVENT_IOC_ID, &id) == 0 ? id : 0;
}

// Calls `visit` with each descriptor that is a perf event's, without touching the others.
template <typename Visit>
void for_each_event_descriptor(Visit visit) {
  for_each_number("/proc/self/fd", [&](int number) {
    char path[32];
    char target[32] = {};
    std::snprintf(path, sizeof path, "/proc/self/fd/%d", number);
    if (readlink(path, target, sizeof target - 1) > 0 && std::strstr(target, ":[perf_event]")) visit(number);
  });
}

}  // namespace

int list_threads(std::span<pid_t> threads) {
  threads[0] = gettid();
  size_t count = 1;
  for_each_number("/proc/self/task", [&](pid_t thread) {
    if (thread == threads[0]) return;
    if (count < threads.size()) threads[count] = thread;
    ++count;
  });
  return static_cast<int>(count);
}

bool has_ended(pid_t thread) { return tgkill(getpid(), thread, 0) != 0; }

bool has_hardware_counters() {
  const int descriptor = open_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, false, 0);
  if (descriptor >= 0) close(descriptor);
  return descriptor >= 0;
}

bool is_software_event(const char* name) { return find_event(software_events, name) != nullptr; }

bool is_generic_event(const char* name) { return find_event(generic_events, name) != nullptr; }

bool open_kernel_event(const char* name, std::span<const pid_t> threads, int* descriptors) {
  const bool software = is_software_event(name);
  const KernelEvent& event =
      *(software ? find_event(software_events, name) : find_event(generic_events, name));
  for (size_t i = 0; i < threads.size(); ++i) {
    descriptors[i] =
        open_event(software ? PERF_TYPE_SOFTWARE : PERF_TYPE_HARDWARE, event.id, event.in_kernel, threads[i]);
    if (descriptors[i] >= 0 || errno == ESRCH) continue;
    for (const int opened : std::span(descriptors, i)) {
      if (opened >= 0) close(opened);
    }
    return false;
  }
  return true;
}

double read_kernel_event(std::span<const int> descriptors) {
  double total = 0;
  for (const int descriptor : descriptors) {
    struct {
      uint64_t count, enabled_ns, running_ns;
    } value{};
    if (descriptor >= 0 && read(descriptor, &value, sizeof value) != sizeof value) return NAN;
    if (static_cast<double>(value.running_ns) < least_running_share * static_cast<double>(value.enabled_ns))
      return NAN;
    total += static_cast<double>(value.count);
  }
  return total;
}

bool has_event_descriptors() {
  bool found = false;
  for_each_event_descriptor([&](int) { found = true; });
  return found;
}

void note_event_descriptors() {
  for_each_event_descriptor([](int number) {
    fcntl(number, F_SETFD, FD_CLOEXEC);
    if (noted_count < std::size(noted)) noted[noted_count++] = {number, event_id(number)};
  });
}

bool event_descriptors_intact() {
  for (const EventFile& descriptor : std::span(noted, noted_count)) {
    if (event_id(descriptor.number) != descriptor.event_id) return false;
  }
  return true;
}

bool event_descriptors_count() {
  for (const EventFile& descriptor : std::span(noted, noted_count)) {
    uint64_t count = 0;
    if (read(descriptor.number, &count, sizeof count) == 0) return false;
  }
  return true;
}

}  // namespace perfcast::runtime
