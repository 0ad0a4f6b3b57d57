#include "base/stop_signals.h"

#include <atomic>
#include <chrono>
#include <thread>

namespace perfcast::base {
namespace {

constexpr std::chrono::milliseconds signal_poll_pause{50};  // Another thread may get the signal.

std::atomic<int> latest = 0;

}  // namespace

StopSignals::StopSignals() {
  latest = 0;
  for (size_t i = 0; i < signals.size(); ++i) {
    before_[i] = std::signal(signals[i], [](int signal) { latest = signal; });
    if (before_[i] == SIG_IGN) std::signal(signals[i], SIG_IGN);
  }
}

StopSignals::~StopSignals() {
  for (size_t i = 0; i < signals.size(); ++i) std::signal(signals[i], before_[i]);
}

int StopSignals::caught() const { return latest; }

void StopSignals::sleep(double seconds) const {
  const auto until = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  while (caught() == 0 && std::chrono::steady_clock::now() < until)
    std::this_thread::sleep_for(signal_poll_pause);
}

}  // namespace perfcast::base
