#include "study/runners/hopeless.h"

#include <fmt/core.h>
#include <unistd.h>

#include <fstream>

#include "base/files.h"
#include "collector/printed/finder.h"
#include "forecast/estimate/estimate.h"
#include "forecast/progress/watch_terms.h"
#include "forecast/running/looking.h"

namespace perfcast::study {
namespace {

// A pace takes about two seconds to show, so a shorter cutoff comes as soon.
constexpr double shortest_watched_cutoff_seconds = 3;
// First steps may be slow for a while, as caches fill or code is compiled. So the ETA must stay beyond the
// cutoff for this share of the cutoff, and for a second. That bounds the saving at about nine tenths.
constexpr double hopeless_patience_share = 0.08;
constexpr double least_hopeless_seconds = 1;
// An ETA that falls by this factor meanwhile has not settled.
constexpr double settled_eta_ratio = 0.9;

// The end of what the run is doing now, if that is sure to come. The job as a whole ends no sooner.
std::optional<forecast::Interval> sure_end(const collector::RunningJob& job, collector::Printed printed) {
  const forecast::Estimate estimate = forecast::estimate(
      {.timeline = collector::timeline_so_far(job), .elapsed = job.elapsed, .printed = std::move(printed)},
      nullptr, forecast::usual_confidence);
  const std::optional<forecast::Projection>& projection = estimate.projected.projection;
  const bool is_sure = projection && !projection->may_end_sooner && !projection->basis.is_transient &&
                       forecast::has_steady_pace(projection->basis);
  return is_sure ? estimate.time : std::nullopt;
}

void watch_for_hopeless(double cutoff_seconds, const std::filesystem::path& note,
                        const std::filesystem::path& run_folder, const collector::OutputTap& tap) {
  collector::ProgressFinder finder;
  finder.watch(getppid(), tap.copy());
  const double patience = std::max(hopeless_patience_share * cutoff_seconds, least_hopeless_seconds);
  double since = 0;
  double highest = 0;
  forecast::keep_looking(run_folder, [&](const collector::RunningJob& job, double) {
    const std::optional<forecast::Interval> end = sure_end(job, finder.printed());
    const bool is_beyond = end && end->low > cutoff_seconds;
    if (!is_beyond || highest == 0 || end->median < settled_eta_ratio * highest) {
      since = job.elapsed;
      highest = 0;
    }
    if (is_beyond) highest = std::max(highest, end->median);
    if (is_beyond && job.elapsed - since >= patience)
      base::write_file(note, fmt::format("{} {} {}\n", end->median, end->low, end->high));
    return forecast::NextLook{forecast::usual_pause(job.elapsed)};
  });
}

}  // namespace

HopelessWatch::HopelessWatch(double cutoff_seconds, std::filesystem::path note,
                             collector::RecordOptions& options)
    : note_(std::move(note)) {
  std::filesystem::remove(note_);
  if (cutoff_seconds < shortest_watched_cutoff_seconds) return;
  options.tap.reporter = [this, cutoff_seconds](const std::filesystem::path& folder,
                                                const collector::OutputTap& tap) {
    watch_for_hopeless(cutoff_seconds, note_, folder, tap);
  };
  options.unattended->should_stop = [this] { return forecast().has_value(); };
}

std::optional<TrialForecast> HopelessWatch::forecast() const {
  TrialForecast noted;
  return std::ifstream(note_) >> noted.seconds >> noted.low >> noted.high ? std::optional(noted)
                                                                          : std::nullopt;
}

}  // namespace perfcast::study
