// Catches the signals that ask a command to end, so that it can tidy up first.
#pragma once

#include <array>
#include <csignal>

#include "base/error.h"

namespace perfcast::base {

// Someone has asked the command to end, as with Ctrl-C, and it has tidied up.
struct Interrupted : Error {
  explicit Interrupted(int number) : Error("it was interrupted"), signal(number) {}
  int signal;
};

// One at a time. A signal that is ignored, as under nohup, stays so.
class StopSignals {
 public:
  StopSignals();
  ~StopSignals();
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;

  // The latest that has come; else 0.
  int caught() const;
  // Returns early when one comes.
  void sleep(double seconds) const;

 private:
  static constexpr std::array signals{SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM};
  std::array<void (*)(int), signals.size()> before_{};
};

}  // namespace perfcast::base
