#include "scheduler/feed/service.h"

#include <chrono>
#include <optional>
#include <string>
#include <thread>

#include "base/stop_signals.h"
#include "slurm/commands.h"

namespace perfcast::scheduler {
namespace {

constexpr int attempts_to_stop = 4;

void cycle_until_stopped(Feed& feed, const ServiceOptions& options, const base::StopSignals& signals,
                         const base::Warn& warn, const std::function<void(const Cycle&)>& show) {
  // Each state once, however many cycles it lasts.
  auto report = [&warn, last = std::string()](const std::string& trouble) mutable {
    if (trouble != last) warn(trouble.empty() ? "the trouble has passed, and the feed goes on" : trouble);
    last = trouble;
  };
  for (; signals.caught() == 0; signals.sleep(options.pause_seconds)) {
    try {
      const Cycle cycle = feed.cycle();
      const auto& refusal = cycle.controller.refusal;
      report(options.feed.apply && refusal
                 ? std::string(refusal->what()) + "; the feed has cleared its changes, and waits"
                 : "");
      if (!options.feed.apply) show(cycle);
    } catch (const slurm::SlurmUnreachable& fault) {
      if (signals.caught() == 0) report(std::string(fault.what()) + "; trying again");
    }
  }
}

void stop_feed(Feed& feed) {
  for (int attempt = 1;; ++attempt) {
    try {
      feed.withdraw();
      return feed.save_model();
    } catch (const slurm::SlurmUnreachable& fault) {
      if (attempt == attempts_to_stop) {
        throw base::Error(
            std::string(fault.what()) + "; pending jobs may keep the feed's TimeMin",
            "when the controller is back, run with the same --state: perfcast jobs serve --clear");
      }
    }
    std::this_thread::sleep_for(attempt * std::chrono::milliseconds(500));
  }
}

}  // namespace

void serve(const ServiceOptions& options, const base::Warn& warn, const Feed::Announce& announce,
           const std::function<void(const Cycle&)>& show) {
  Feed feed(options.feed, warn, announce);
  std::optional<base::StopSignals> signals;
  if (options.feed.apply) signals.emplace();
  try {
    if (options.cycles != Cycles::none) slurm::again_while_unreachable([&] { feed.start(); });
    if (options.cycles == Cycles::one) slurm::again_while_unreachable([&] { show(feed.cycle()); });
    if (options.cycles == Cycles::until_stopped)
      cycle_until_stopped(feed, options, signals ? *signals : signals.emplace(), warn, show);
  } catch (const std::exception&) {
    if (options.feed.apply) stop_feed(feed);
    throw;
  }
  if (options.feed.apply) stop_feed(feed);
}

}  // namespace perfcast::scheduler
