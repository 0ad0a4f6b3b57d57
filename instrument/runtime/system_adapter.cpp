#include "instrument/runtime/system_adapter.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cmath>
#include <cstdlib>
#include <cstring>
#include <ctime>

#include "instrument/trace/system_features.h"
#include "instrument/trace/writer.h"

namespace perfcast::runtime {
namespace {

constexpr const char* names[] = {trace::cpu_seconds, trace::peak_memory_bytes, trace::read_bytes,
                                 trace::written_bytes};

// Static, as a crash handler's stack is small. The recorder's lock guards both.
char text[8192];
size_t own_read_bytes;

void load(const char* path) {
  const long file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
  const long size = file < 0 ? 0 : syscall(SYS_read, file, text, sizeof text - 1);
  if (file >= 0) syscall(SYS_close, file);
  text[size > 0 ? size : 0] = '\0';
  own_read_bytes += size > 0 ? size : 0;
}

double field(const char* label) {
  const char* found = std::strstr(text, label);
  return found ? static_cast<double>(std::strtoull(found + std::strlen(label), nullptr, 10)) : NAN;
}

void read_totals(double* totals) {
  timespec cpu{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &cpu);
  totals[0] = static_cast<double>(cpu.tv_sec) + static_cast<double>(cpu.tv_nsec) * 1e-9;
  load("/proc/self/status");  // getrusage's peak would include that of whatever ran before exec.
  totals[1] = field("VmHWM:") * 1024;
  const auto own = static_cast<double>(own_read_bytes);
  load("/proc/self/io");
  totals[2] = field("rchar:") - own;
  totals[3] = field("wchar:") - static_cast<double>(trace::Writer::written_bytes);
}

void forget() { own_read_bytes = trace::Writer::written_bytes = 0; }

}  // namespace

const Adapter* system_adapter() {
  static constexpr Adapter adapter = {trace::Kind::system, sizeof names / sizeof *names,
                                      [](int index) { return names[index]; }, read_totals, forget};
  return &adapter;
}

}  // namespace perfcast::runtime
