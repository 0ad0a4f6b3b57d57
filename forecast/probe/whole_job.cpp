#include "forecast/probe/whole_job.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/normal.h"
#include "forecast/script/step_doubts.h"

namespace perfcast::forecast {
namespace {

void add_once(std::string sentence, std::vector<std::string>& sentences) {
  if (std::ranges::count(sentences, sentence) == 0) sentences.push_back(std::move(sentence));
}

// A later loop that cannot skip is projected as ever.
const Projection* unskipped_projection(const Sighting& seen, const std::vector<Permit>& permits,
                                       const Ledger& ledger) {
  const std::optional<Projection>& projection = seen.estimate.projected.projection;
  if (seen.ending || !seen.estimate.time || !projection ||
      ledger.saved(projection->basis.began, INFINITY) > 0)
    return nullptr;
  const bool has_permit = std::ranges::any_of(permits, [&](const Permit& permit) {
    return permit.loop.place.feature == projection->follows.feature;
  });
  return has_permit ? nullptr : &*projection;
}

// The projected loop's phase takes the place of its running visit.
void add_projected_phase(const Projection& projection, double now, std::vector<JobPhase>& phases) {
  double covered = 0;
  while (!phases.empty() && covered + phases.back().seconds / 2 < now - projection.basis.began) {
    covered += phases.back().seconds;
    phases.pop_back();
  }
  const double before = phases.empty() ? now - projection.basis.began : covered;
  phases.push_back(
      {projection.follows, before + projection.end.median - now, projection.iterations, projection.pace});
}

Interval saved_by_skipping(const SeenJob& seen, const std::vector<Permit>& permits,
                           const StepForecasts& steps, double confidence) {
  const auto saved_at = [&](double chance, double Interval::* count) {
    return ledger_of(seen.job.timeline, permits, seen.script, steps, base::normal_quantile(chance), count)
        .saved(-INFINITY, INFINITY);
  };
  Interval saved{saved_at((1 - confidence) / 2, &Interval::low), saved_at(0.5, &Interval::median),
                 saved_at((1 + confidence) / 2, &Interval::high), saved_at(limit_chance, &Interval::limit)};
  saved.low = std::min(saved.low, saved.median);
  saved.high = std::max(saved.high, saved.median);
  saved.limit = std::max(saved.limit, saved.high);
  return saved;
}

// Adds to the doubts of a job that has skipped, each of which may lower its bound.
class Doubting {
 public:
  Doubting(const Ledger& ledger, WholeJob& whole)
      : ledger_(ledger), whole_(whole), low_share_(whole.time.low / whole.time.median) {}

  // What came after that moment may have been too long as well as too short.
  void add(std::string sentence, double since = INFINITY) {
    add_once(std::move(sentence), whole_.reservations.doubts);
    whole_.time.low =
        std::min(whole_.time.low, low_share_ * (since + ledger_.saved(-INFINITY, since + 1e-3)));
  }

  void add_uncredited(const collector::Timeline& timeline, const std::vector<Permit>& permits) {
    for (const auto& [place, spoils_from] : ledger_.unsampled()) {
      add(fmt::format("work that comes only now and then, at {}, could not be counted", place.where()));
      whole_.time.low = std::min(whole_.time.low, spoils_from);
    }
    const auto is_unread = [&](const Permit& permit) {
      return std::ranges::count(timeline.traces, permit.order.group, &trace::Trace::group) == 0;
    };
    if (std::ranges::any_of(permits, is_unread)) add("it has more steps than a probe reads");
  }

 private:
  const Ledger& ledger_;
  WholeJob& whole_;
  double low_share_;
};

// A step that has skipped is over too soon to run beside all that it would.
void allow_for_overlap(const collector::Script& script, WholeJob& whole) {
  const auto overlaps = [&](const collector::ScriptStep& step) {
    return step.script > 0 && script.scripts[step.script - 1].plan->has_loose_background;
  };
  if (std::ranges::none_of(script.steps, overlaps)) return;
  whole.time.low /= 2;
  whole.reservations.caveats.emplace_back(
      "work in the background may overlap later steps more than it did in the probe, and the job be shorter");
}

// Also names the longest of the loops.
void note_guesses(const std::vector<Permit>& permits, const StepForecasts& steps,
                  const Projection* projection, WholeJob& whole) {
  double longest = 0;
  const auto take = [&](const Projection& loop, double seconds) {
    whole.may_end_sooner |= loop.may_end_sooner;
    if (seconds < longest) return;
    longest = seconds;
    whole.projection = loop;
  };
  for (const Permit& permit : permits) {
    take(permit.projection, permit.seconds);
    if (permit.projection.may_end_sooner)
      add_once(fmt::format("{} has another exit, which may end it much sooner", describe(permit.loop.place)),
               whole.reservations.caveats);
  }
  for (const auto& [id, step] : steps) {
    if (step.projection) take(*step.projection, step.end.median - step.projection->basis.began);
    for (const std::string& caveat : step.caveats) add_once(caveat, whole.reservations.caveats);
  }
  if (projection) take(*projection, INFINITY);
}

WholeJob as_run(const Sighting& seen, const Ledger& ledger) {
  Outlines outlines;
  return {.phases = ledger.phases(outlines, seen.likely.job.elapsed),
          .reservations = {seen.incidents.doubts}};
}

}  // namespace

bool has_skipped(const Sighting& seen) {
  const auto skips = [](const trace::LoopVisit& visit) { return first_skip(visit).has_value(); };
  return std::ranges::any_of(
             seen.likely.job.timeline.traces,
             [&](const trace::Trace& process) { return std::ranges::any_of(process.visits, skips); }) ||
         std::ranges::any_of(seen.likely.script.steps, [](const collector::ScriptStep& step) {
           return step.fate >= collector::ScriptStep::Fate::ended_early;
         });
}

bool has_ended_in_skipped_loop(const collector::Timeline& timeline) {
  return std::ranges::any_of(timeline.traces, [](const trace::Trace& process) {
    return std::ranges::any_of(process.visits, [&](const trace::LoopVisit& visit) {
      return first_skip(visit) && is_running(process, visit);
    });
  });
}

WholeJob after_skipping(const Sighting& seen, Pilot& pilot, const ProbeOptions& options) {
  const std::vector<Permit>& permits = pilot.permits();
  const auto& [job, script] = seen.likely;
  Ledger ledger(job.timeline, permits);
  const collector::ScriptStep* erratic = credit_steps(script, seen.steps, 0, &Interval::median, ledger);
  const Projection* projection = unskipped_projection(seen, permits, ledger);
  WholeJob whole = as_run(seen, ledger);
  // The forecast of a step has its own noise in it.
  whole.rerun_deviation = rerun_deviation(seen.noise, permits.empty() ? 0 : ledger.scatter());
  const auto total = [&](const SeenJob& version) {
    const double elapsed = version.job.elapsed;
    const Interval run = projection ? projection->end + (elapsed - job.elapsed) : exactly(elapsed);
    return with_noise(run + saved_by_skipping(version, permits, seen.steps, options.confidence),
                      whole.rerun_deviation, seen.noise, options.confidence);
  };
  whole.time = total(seen.likely);
  whole.slowest = total(seen.slowest);
  if (projection) add_projected_phase(*projection, job.elapsed, whole.phases);
  FalseData false_data = suspect_false_data(
      {job.timeline, options.command, seen.incidents, script, job.elapsed, seen.is_finished()}, permits);
  whole.time.high += false_data.unseen_seconds;
  whole.time.limit += false_data.unseen_seconds;
  whole.suspicions = std::move(false_data.suspicions);
  allow_for_overlap(script, whole);
  Doubting doubting(ledger, whole);
  std::map<uint64_t, std::string> sentences;  // one for each loop, however many steps have run it
  for (const Suspicion& one : whole.suspicions)
    doubting.add(sentences.try_emplace(one.cause->order.key, one.sentence).first->second, one.since);
  doubting.add_uncredited(job.timeline, permits);
  std::vector<StepDoubt> step_doubts = suspect_steps(script, job.timeline, seen.incidents);
  if (erratic)
    step_doubts.push_back(
        {fmt::format("the turns of {} in the script's loop differ too much to be sampled", erratic->app),
         erratic->began - job.timeline.launched - 2e-3});
  for (const StepDoubt& doubt : step_doubts) {
    doubting.add(doubt.sentence, doubt.since);
    whole.doubts_steps = true;
    whole.may_be_endless |= doubt.is_endless;
  }
  if (!whole.doubts_steps && (!seen.is_finished() || has_ended_in_skipped_loop(job.timeline))) {
    // The guard's word on a failed step tells no more than this does.
    std::erase(whole.reservations.doubts, seen.incidents.failed_step);
    note_early_end(seen, pilot, options, projection, whole.reservations);
  }
  note_guesses(permits, seen.steps, projection, whole);
  // The job was at least as long as it seemed before anything was false.
  if (!whole.reservations.doubts.empty() && seen.before_skipping)
    whole.time.low = std::max(whole.time.low, seen.before_skipping->low);
  return whole;
}

WholeJob as_finished(const Sighting& seen, const ProbeOptions& options, double least_deviation) {
  const Ledger ledger = ledger_of(seen.likely.job.timeline, {}, seen.likely.script, {});
  WholeJob whole = as_run(seen, ledger);
  whole.rerun_deviation = std::max(rerun_deviation(seen.noise, ledger.scatter()), least_deviation);
  whole.time =
      with_noise(exactly(seen.likely.job.elapsed), whole.rerun_deviation, seen.noise, options.confidence);
  whole.slowest =
      with_noise(exactly(seen.slowest.job.elapsed), whole.rerun_deviation, seen.noise, options.confidence);
  if (!whole.reservations.doubts.empty()) whole.time.low = seen.likely.job.elapsed;
  return whole;
}

WholeJob as_projected(const Sighting& seen, const ProbeOptions& options, const Interval& time,
                      const Interval& slowest) {
  WholeJob whole = as_run(seen, ledger_of(seen.likely.job.timeline, {}, seen.likely.script, {}));
  // The projection has the noise of its own windows in it.
  whole.rerun_deviation = rerun_deviation(seen.noise, 0);
  whole.time = with_noise(time, whole.rerun_deviation, seen.noise, options.confidence);
  whole.slowest = with_noise(slowest, whole.rerun_deviation, seen.noise, options.confidence);
  whole.projection = seen.estimate.projected.projection;
  whole.may_end_sooner = whole.projection->may_end_sooner;
  add_projected_phase(*whole.projection, seen.likely.job.elapsed, whole.phases);
  note_beyond_projection(seen, options, whole.reservations);
  return whole;
}

}  // namespace perfcast::forecast
