#include "study/runners/hopeless.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <deque>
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
// cutoff for a second, and for this share of the cutoff. That is over a third of the best trial's time, and
// more among the first trials.
constexpr double hopeless_patience_share = 0.25;
constexpr double least_hopeless_seconds = 1;
// An ETA that falls by this factor meanwhile has not settled.
constexpr double settled_eta_ratio = 0.9;
// A run that ends this much before its ETA's lower end has refuted it.
constexpr double refuting_ratio = 1.25;

struct SeenEta {
  double elapsed = 0;
  forecast::Interval end;
  bool is_printed = false;  // so other exits of its loop are unknown
};

// The end of what the run is doing now, if that is sure to come. The job as a whole ends no sooner.
std::optional<SeenEta> sure_end(const collector::RunningJob& job, collector::Printed printed) {
  const forecast::Estimate estimate = forecast::estimate(
      {.timeline = collector::timeline_so_far(job), .elapsed = job.elapsed, .printed = std::move(printed)},
      nullptr, forecast::usual_confidence);
  const std::optional<forecast::Projection>& projection = estimate.projected.projection;
  if (!estimate.time || !projection || projection->may_end_sooner || projection->basis.is_transient ||
      !forecast::has_steady_pace(projection->basis))
    return std::nullopt;
  return SeenEta{job.elapsed, *estimate.time, projection->follows.source != trace::CountSource::code};
}

void note_lasting_etas(double patience, const std::filesystem::path& note,
                       const std::filesystem::path& run_folder, const collector::OutputTap& tap) {
  collector::ProgressFinder finder;
  finder.watch(getppid(), tap.copy());
  std::deque<SeenEta> recent;  // without a gap, from the last that is older than the patience
  double longest = 0;
  forecast::keep_looking(run_folder, [&](const collector::RunningJob& job, double) {
    const forecast::NextLook next{forecast::usual_pause(job.elapsed)};
    const std::optional<SeenEta> eta = sure_end(job, finder.printed());
    if (!eta || (!recent.empty() && eta->end.median < settled_eta_ratio * recent.front().end.median))
      recent.clear();
    if (!eta) return next;
    recent.push_back(*eta);
    while (recent.size() > 1 && job.elapsed - recent[1].elapsed >= patience) recent.pop_front();
    const double low = std::ranges::min(recent, {}, [](const SeenEta& one) { return one.end.low; }).end.low;
    if (job.elapsed - recent.front().elapsed < patience || low <= longest) return next;
    longest = low;
    base::write_file(note,
                     fmt::format("{} {} {} {:d}\n", eta->end.median, low, eta->end.high, eta->is_printed));
    return next;
  });
}

std::optional<SeenEta> noted_eta(const std::filesystem::path& note) {
  SeenEta eta;
  if (std::ifstream(note) >> eta.end.median >> eta.end.low >> eta.end.high >> eta.is_printed) return eta;
  return std::nullopt;
}

}  // namespace

HopelessWatch::HopelessWatch(const Order& order, std::filesystem::path note,
                             collector::RecordOptions& options)
    : order_(order), note_(std::move(note)) {
  std::filesystem::remove(note_);
  if (order.eta == EtaTrust::none ||
      order.cutoff_seconds.value_or(INFINITY) < shortest_watched_cutoff_seconds)
    return;
  const double patience =
      std::max(hopeless_patience_share * order.cutoff_seconds.value_or(0), least_hopeless_seconds);
  options.tap.reporter = [this, patience](const std::filesystem::path& folder,
                                          const collector::OutputTap& tap) {
    note_lasting_etas(patience, note_, folder, tap);
  };
  if (!order.cutoff_seconds) return;
  options.unattended->should_stop = [this, next = base::seconds_since_1970() + patience]() mutable {
    if (base::seconds_since_1970() < next) return false;
    next = base::seconds_since_1970() + least_hopeless_seconds;  // the note may be on a network's file system
    return forecast().has_value();
  };
}

std::optional<TrialForecast> HopelessWatch::forecast() const {
  const std::optional<SeenEta> eta = noted_eta(note_);
  if (!eta || eta->end.low <= order_.cutoff_seconds.value_or(INFINITY) ||
      (eta->is_printed && order_.eta != EtaTrust::all))
    return std::nullopt;
  return TrialForecast{eta->end.median, eta->end.low, eta->end.high};
}

std::optional<bool> HopelessWatch::has_held(double seconds) const {
  const std::optional<SeenEta> eta = noted_eta(note_);
  return eta ? std::optional(eta->end.low <= refuting_ratio * seconds) : std::nullopt;
}

}  // namespace perfcast::study
