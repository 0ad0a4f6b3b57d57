#include "collector/memory/meter.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "base/held_signals.h"
#include "instrument/trace/meter.h"

namespace perfcast::collector {
namespace {

constexpr double pause_share_of_age = 0.02;
constexpr double shortest_meter_pause_seconds = 0.02;
constexpr double longest_meter_pause_seconds = 0.5;
constexpr double longest_probe_pause_seconds = 0.05;
// Finding the processes takes at most this share of a core, and counting their pages about as much.
constexpr double counting_share_of_core = 0.002;
// A probe has only seconds to see growth, and a job's first second may be all of it.
constexpr double eager_share_of_core = 0.03;

std::string own_node() {
  const char* name = std::getenv(trace::node_variable);
  return name ? name : "";
}

}  // namespace

Meter::Meter(const std::filesystem::path& trace_folder)
    : members_(trace_folder, own_node()), log_(trace_folder, own_node()) {}

double Meter::age() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

bool Meter::sample() {
  const double before = thread_cpu_seconds();
  const std::map<pid_t, Member>& members = members_.find();
  // The first look at every process of the node is no guide.
  cost_seconds_ = gauge_.largest() == 0 ? 0 : thread_cpu_seconds() - before;
  log_.add(gauge_.read(members, age()));
  if (gauge_.has_met_oom_killer()) log_.note_kill();
  if (std::ranges::any_of(members, [](const auto& one) { return one.second.name == "srun"; }))
    log_.note_srun();
  return gauge_.largest() != 0;
}

void Meter::pause(int wake) const {
  const auto wait = [](std::array<pollfd, 2> events, double longest) {
    return poll(events.data(), events.size(), static_cast<int>(1000 * std::max(longest, 0.0)));
  };
  // A script's steps may end faster than they can be counted.
  const double share =
      std::max(eager_share_of_core / (log_.takes_changes() ? 1 : 1 + age()), counting_share_of_core);
  const double least = std::max(shortest_meter_pause_seconds, cost_seconds_ / share);
  if (wait({{{wake, POLLIN, 0}, {-1, 0, 0}}}, least) != 0) return;
  const base::Descriptor largest(static_cast<int>(syscall(SYS_pidfd_open, gauge_.largest(), 0)));
  wait({{{wake, POLLIN, 0}, {largest.get(), POLLIN, 0}}},
       std::min(pause_share_of_age * age(),
                log_.takes_changes() ? longest_probe_pause_seconds : longest_meter_pause_seconds) -
           least);
}

HomeMeter::HomeMeter(std::filesystem::path trace_folder)
    : folder_(std::move(trace_folder)),
      claim_(trace::claim_meter(folder_.c_str(), trace::MeterClaim::whole_job)),
      wake_(eventfd(0, EFD_CLOEXEC)) {}

void HomeMeter::follow(pid_t first) noexcept try {
  sigset_t all;
  sigfillset(&all);
  const base::HeldSignals held(all);
  thread_ = std::thread([this, first] {
    try {
      Meter meter(folder_);
      meter.follow(first);
      while (!is_over_) {
        meter.pause(wake_.get());
        meter.sample();
      }
    } catch (const std::exception&) {
      return;
    }
  });
} catch (const std::exception&) {
  return;
}

HomeMeter::~HomeMeter() {
  is_over_ = true;
  eventfd_write(wake_.get(), 1);
  if (thread_.joinable()) thread_.join();
}

}  // namespace perfcast::collector
