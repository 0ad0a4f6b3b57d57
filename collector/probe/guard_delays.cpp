#include "collector/probe/guard_delays.h"

#include <algorithm>
#include <cmath>

namespace perfcast::collector {
namespace {

// Time never stands quite still, so that no iteration takes none.
constexpr double least_rate = 1e-3;
// A process with less of the busiest one's time only waits for others, as a launcher does.
constexpr double busy_share = 0.1;

}  // namespace

void GuardDelays::add(const std::string& process, double moment, double delay, double cpu_seconds) {
  Clock& clock = clocks_[process];
  if (clock.has_ended) clock = {};  // Its id is in use again.
  if (clock.readings.empty()) clock.first_delay = delay;
  clock.delay = delay;
  clock.cpu_seconds = cpu_seconds;
  if (clock.readings.empty()) return clock.readings.push_back({moment, moment - delay});
  const Reading last = clock.readings.back();
  if (moment > last.moment)
    clock.readings.push_back(
        {moment, std::max(moment - delay, last.undelayed + least_rate * (moment - last.moment))});
}

double GuardDelays::Clock::undelayed(double moment) const {
  const auto after = std::ranges::upper_bound(readings, moment, {}, &Reading::moment);
  if (after == readings.begin()) return moment - first_delay;
  const Reading& before = *(after - 1);
  if (after == readings.end()) return before.undelayed + (moment - before.moment);
  return std::lerp(before.undelayed, after->undelayed,
                   (moment - before.moment) / (after->moment - before.moment));
}

void GuardDelays::take_off(const std::string& process, trace::Trace& trace) const {
  const auto found = clocks_.find(process);
  if (found == clocks_.end() || found->second.readings.empty()) return;
  const Clock& clock = found->second;
  // The trace of the output is older than the process that stands for it, which has inherited a delay.
  const bool is_older = trace.started < clock.readings.front().moment - clock.first_delay;
  const double started = is_older ? trace.started : clock.undelayed(trace.started);
  const auto move = [&](double& seconds) {
    seconds = std::max(clock.undelayed(trace.started + seconds) - started, least_rate * seconds);
  };
  std::ranges::for_each(trace.snapshots, move);
  for (trace::Series& series : trace.series) {
    std::ranges::for_each(series.changes, move, &trace::Sample::seconds);
    std::ranges::for_each(series.ticks, move, &trace::Sample::seconds);
  }
  for (trace::LoopVisit& visit : trace.visits) {
    move(visit.entered);
    std::ranges::for_each(visit.checks, move, &trace::LoopCheck::arrived);
    std::ranges::for_each(visit.checks, move, &trace::LoopCheck::resumed);
  }
  trace.started = started;
}

double GuardDelays::undelayed(double moment) const {
  const Clock* busiest = nullptr;
  for (const auto& [name, clock] : clocks_) {
    if (!clock.readings.empty() && clock.readings.front().moment <= moment &&
        (!clock.has_ended || clock.readings.back().moment >= moment) &&
        (!busiest || clock.cpu_seconds > busiest->cpu_seconds))
      busiest = &clock;
  }
  return busiest ? busiest->undelayed(moment) : moment;
}

std::string GuardDelays::pacemaker() const {
  const auto busy_seconds = [](const Clock& clock) {
    return clock.has_ended ? 0 : clock.cpu_seconds + std::max(clock.delay - clock.first_delay, 0.0);
  };
  double busiest = 0;
  for (const auto& [name, clock] : clocks_) busiest = std::max(busiest, busy_seconds(clock));
  const decltype(clocks_)::value_type* chosen = nullptr;
  for (const auto& entry : clocks_) {
    if (busy_seconds(entry.second) > busy_share * busiest &&
        (!chosen || entry.second.delay < chosen->second.delay))
      chosen = &entry;
  }
  return chosen ? chosen->first : "";
}

double GuardDelays::delay_of(const std::string& process) const {
  const auto found = clocks_.find(process);
  return found == clocks_.end() ? 0 : found->second.delay;
}

}  // namespace perfcast::collector
