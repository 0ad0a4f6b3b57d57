// Holds signals back from this thread, so that it takes them when it is ready for them.
#pragma once

#include <csignal>
#include <initializer_list>
#include <optional>

namespace perfcast::base {

sigset_t signal_set(std::initializer_list<int> signals);
sigset_t every_signal();
// SIGCHLD and these, for one who waits for a child. A signal that is ignored, as under nohup, is left out.
// SIGCHLD is ignored no longer, or the child's exit status would be lost.
sigset_t signals_of_parent(std::initializer_list<int> signals);

// Takes one of these signals, which must be held, and returns it; 0 if none has come in that time.
int take_signal(const sigset_t& signals, std::optional<double> seconds = std::nullopt);

// Those that are still pending at its end are delivered then.
class HeldSignals {
 public:
  explicit HeldSignals(const sigset_t& signals) : held_(signals) {
    pthread_sigmask(SIG_BLOCK, &held_, &original_);
  }
  ~HeldSignals() { pthread_sigmask(SIG_SETMASK, &original_, nullptr); }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;

  const sigset_t& held() const { return held_; }
  // For a child to start with.
  const sigset_t& original_mask() const { return original_; }

 private:
  sigset_t held_;
  sigset_t original_{};
};

}  // namespace perfcast::base
