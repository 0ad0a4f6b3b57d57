#include "forecast/probe_watch.h"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>

#include "collector/probed_job.h"

namespace perfcast::forecast {
namespace {

constexpr double shortest_pause_seconds = 0.02;
// The job may fill every core, so time spent reading traces slows the pace that they measure.
constexpr double pause_per_reading = 30;

}  // namespace

Watched watch_job(const ProbeOptions& options, const Look& look) {
  collector::ProbedJob probed(options.command, options.store, options.in_place, options.progress);
  collector::Job& job = probed.job();
  std::optional<collector::Ending> ending;
  Watched watched;
  double reading_seconds = 0;
  for (bool enough = false; !enough && !ending;) {
    ending = job.wait(std::max(shortest_pause_seconds, pause_per_reading * reading_seconds));
    const std::clock_t before = std::clock();
    if (job.interruption()) throw Interrupted{job.interruption()};
    probed.check_refusal();
    watched.timeline = probed.timeline();
    enough = look(watched.timeline, job.elapsed(), ending.has_value());
    reading_seconds = static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC;
  }
  watched.still_running = job.elapsed();
  probed.stop();
  watched.probe_seconds = job.elapsed();

  if (ending && ending->status != collector::Status::ok) {
    throw JobFailed(ending->signal
                        ? fmt::format("the job was killed by signal {} during the probe", ending->signal)
                        : fmt::format("the job exited with status {} during the probe", ending->exit_status),
                    probed.output());
  }
  if (ending) watched.finished = ending->seconds;
  return watched;
}

}  // namespace perfcast::forecast
