#include "forecast/probe/watch.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ctime>

#include "base/stop_signals.h"
#include "collector/probe/probed_job.h"

namespace perfcast::forecast {
namespace {

using collector::Discount;

constexpr double shortest_pause_seconds = 0.02;
// The job may fill every core, so time spent reading traces slows the pace that they measure.
constexpr double pause_per_reading = 30;
// So does each look, however little there is to read.
constexpr double pause_per_age = 0.04;
constexpr double longest_idle_pause_seconds = 0.25;

}  // namespace

Probed Watched::answer(models::Prediction from_likely, const models::Prediction& from_slowest) const {
  from_likely.high = std::max(from_likely.high, from_slowest.high);
  from_likely.limit = std::max(from_likely.limit, from_slowest.limit);
  if (!incidents.doubts.empty()) {
    from_likely.seconds = from_likely.low = finished ? likely.seconds : from_likely.low;
    from_likely.high = from_likely.limit = INFINITY;
  }
  return {from_likely, probe_seconds, finished, incidents, output};
}

Watched watch_job(const ProbeOptions& options, const Look& look) {
  collector::ProbedJob probed(options.command, options.store, options.in_place, options.progress);
  const collector::Job& job = probed.job();
  std::optional<collector::Ending> ending;
  Watched watched;
  double reading_seconds = 0;
  for (bool enough = false; !enough && !ending;) {
    ending = probed.wait(std::max({shortest_pause_seconds, pause_per_reading * reading_seconds,
                                   std::min(pause_per_age * job.elapsed(), longest_idle_pause_seconds)}));
    const std::clock_t before = std::clock();
    if (job.interruption()) throw base::Interrupted(job.interruption());
    watched.likely = {probed.timeline(Discount::likely), probed.elapsed(Discount::likely)};
    const Moment now{watched.likely.seconds, ending.has_value(), job.elapsed() >= options.longest_seconds};
    enough = look(watched.likely.timeline, now) || now.is_out_of_time;
    reading_seconds = static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC;
  }
  watched.slowest = {probed.timeline(Discount::sure), probed.elapsed(Discount::sure)};
  watched.incidents = probed.incidents();
  probed.stop();
  watched.probe_seconds = job.elapsed();
  watched.output = probed.output();

  if (ending && ending->status != base::Status::ok) {
    throw JobFailed(ending->signal
                        ? fmt::format("the job was killed by signal {} during the probe", ending->signal)
                        : fmt::format("the job exited with status {} during the probe", ending->exit_status),
                    watched.incidents.suspicion(), watched.output);
  }
  watched.finished = ending.has_value();
  return watched;
}

}  // namespace perfcast::forecast
