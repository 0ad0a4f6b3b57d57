// Work beside a job, in a process of its own, so that it can neither crash Perfcast nor hold it up.
#pragma once

#include <sys/types.h>

#include <functional>

namespace perfcast::collector {

// It is killed with this object, and when this process dies. It keeps our blocked signals.
class SideProcess {
 public:
  // An exception ends the work in silence.
  SideProcess(const char* name, const std::function<void()>& work);
  ~SideProcess();
  SideProcess(const SideProcess&) = delete;
  SideProcess& operator=(const SideProcess&) = delete;

  // For its end, up to that long.
  void wait(double seconds) const;

 private:
  bool is_running() const;

  pid_t id_;
};

}  // namespace perfcast::collector
