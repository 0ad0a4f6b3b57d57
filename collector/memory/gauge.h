// Adds up the memory of a job's processes, with each shared page once: the sum of their proportional set
// sizes (PSS).
//
// For a PSS the kernel walks a process's page tables, at some milliseconds a GiB. So it is read only as often
// as a small share of a core allows. In between, anonymous pages that a process gains are surely its own, and
// the kernel counts those for nothing.
#pragma once

#include <map>

#include "collector/memory/members.h"

namespace perfcast::collector {

struct MemoryLevel {
  double bytes = 0;           // with what a process has held only between two readings
  double own_bytes = 0;       // without that, and without mapped files, which the kernel can drop
  double reserved_bytes = 0;  // what `own_bytes` can come to without a new mapping
};

class MemoryGauge {
 public:
  // `age` is in seconds.
  MemoryLevel read(const std::map<pid_t, Member>& members, double age);

  // As of the last reading; 0 if there is none.
  pid_t largest() const;
  // Whether it has lost a process since the reading before, while the kernel killed one for lack of memory.
  bool has_met_oom_killer() const { return has_met_oom_killer_; }

 private:
  struct Resident {
    double anonymous = 0;
    double mapped = 0;  // of files and shared memory
    double peak = 0;
    double reserved = 0;
  };

  struct Account {
    Resident now;
    bool is_fork = false;
    bool counts = false;
    MemoryLevel share;          // its PSS,
    double anonymous_then = 0;  // and this when that was read

    MemoryLevel level() const;
  };

  static std::optional<Resident> resident(pid_t id);
  double update(const std::map<pid_t, Member>& members);
  void read_shares_if_due(double age);
  bool read_shares();

  std::map<pid_t, Account> accounts_;
  double last_age_ = 0;
  double credit_seconds_ = most_credit_seconds;
  double shares_age_ = 0;
  double mapped_ = 0;
  double mapped_then_ = 0;
  bool have_members_changed_ = false;
  double oom_kills_ = -1;
  int readings_since_kill_ = 0;
  bool has_met_oom_killer_ = false;

  static constexpr double most_credit_seconds = 0.1;
};

double thread_cpu_seconds();

}  // namespace perfcast::collector
