#include "forecast/probe/whole_job.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "collector/command/naming.h"
#include "forecast/skip/false_data.h"

namespace perfcast::forecast {
namespace {

constexpr size_t followers_named = 3;

// Where a process was when the probe saw it last: in its outermost running loop, or after its latest long
// one.
struct Whereabouts {
  const trace::Trace* process = nullptr;
  Followed loop;
  double entries = 1;
  double since = 0;  // in seconds since 1970
  bool is_inside = false;
};

std::optional<Whereabouts> whereabouts_of(const trace::Trace& process, Outlines& outlines) {
  const trace::TraceView view(process);
  std::optional<Whereabouts> found;
  for (const Phase& phase : read_phases(view, last_snapshot(process))) {
    if (phase.follows.source == trace::CountSource::code && phase.is_known_to_run)
      found = {&process, phase.follows, phase.entries, process.started + phase.entered(), true};
  }
  if (found || process.visits.empty()) return found;
  const trace::LoopVisit& latest = *std::ranges::max_element(
      process.visits, {}, [](const trace::LoopVisit& visit) { return visit.checks.back().resumed; });
  const SkippableLoop* loop = outlines.of(process).find(latest.key);
  if (!loop) return std::nullopt;
  const trace::Series* entries = view.find(feature_name(loop->place.feature, trace::Quantity::entries));
  return Whereabouts{&process, loop->place, entries ? entries->changes.back().value : 1,
                     process.started + latest.entered, is_running(process, latest)};
}

// Of the process that started last, as the others have done their part or are at the same work.
std::optional<Whereabouts> whereabouts_of(const collector::Timeline& timeline, Outlines& outlines) {
  std::optional<Whereabouts> found;
  for (const trace::Trace& process : timeline.traces) {
    const std::optional<Whereabouts> own = whereabouts_of(process, outlines);
    if (own && (!found || own->since > found->since)) found = own;
  }
  return found;
}

// Otherwise a script has started it, which may have more steps.
bool is_whole_command(const trace::Trace& process, const std::vector<std::string>& command) {
  const auto names_it = [&](const std::string& word) {
    return word.find_first_of(" \n;&") == std::string::npos &&
           std::filesystem::path(word).filename() == process.program;
  };
  return std::ranges::any_of(command, names_it) &&
         collector::default_app(command) == collector::default_app({process.program});
}

FalseData false_data_of(const Sighting& seen, const Pilot& pilot, const ProbeOptions& options) {
  return suspect_false_data(
      {seen.likely.timeline, options.command, seen.incidents, seen.likely.elapsed, seen.is_finished()},
      pilot.permits());
}

// As by a call of exit().
bool has_ended_in_skipped_loop(const collector::Timeline& timeline) {
  return std::ranges::any_of(timeline.traces, [](const trace::Trace& process) {
    return std::ranges::any_of(process.visits, [&](const trace::LoopVisit& visit) {
      return first_skip(visit) && is_running(process, visit);
    });
  });
}

void note_uncredited(const collector::Timeline& timeline, const std::vector<Permit>& permits,
                     const Ledger& ledger, WholeJob& whole) {
  for (const auto& [place, spoils_from] : ledger.unsampled()) {
    const std::string doubt = fmt::format("work that comes only now and then, at {}:{}, could not be counted",
                                          trace::source_name(place.file), place.line);
    if (std::ranges::count(whole.doubts, doubt) == 0) whole.doubts.push_back(doubt);
    whole.time.low = std::min(whole.time.low, spoils_from);
  }
  const auto is_unread = [&](const Permit& permit) {
    return std::ranges::count(timeline.traces, permit.order.group, &trace::Trace::group) == 0;
  };
  if (std::ranges::any_of(permits, is_unread))
    whole.doubts.emplace_back("it has more steps than a probe reads");
}

// Adds to its doubts or caveats. Where the job has failed, even a loop under a condition may be what it
// lacks.
void note_followers(const Whereabouts& last, Outlines& outlines, bool has_failed, WholeJob& whole) {
  const std::optional<Sequel> sequel =
      outlines.of(*last.process).following(last.loop, last.entries, *last.process);
  std::vector<std::string> sure;
  std::vector<std::string> possible;
  for (const Follower& follower : sequel.value_or(Sequel{}).followers) {
    std::vector<std::string>& names = follower.is_certain || has_failed ? sure : possible;
    const std::string name = describe(follower.place());
    if (names.size() < followers_named && std::ranges::count(names, name) == 0) names.push_back(name);
  }
  if (!sure.empty())
    whole.doubts.push_back(fmt::format("it has not reached {}", fmt::join(sure, ", ")));
  else if (!possible.empty())
    whole.caveats.push_back(fmt::format("it leaves out {}, which may follow", fmt::join(possible, ", ")));
  else if (!sequel)
    (has_failed ? whole.doubts : whole.caveats).emplace_back("it cannot see what follows that loop");
}

const Permit* last_to_skip(const collector::Timeline& timeline, const std::vector<Permit>& permits,
                           bool& is_inside) {
  const Permit* found = nullptr;
  double latest = 0;
  for (const trace::Trace& process : timeline.traces) {
    for (const trace::LoopVisit& visit : process.visits) {
      const std::optional<double> skipped = first_skip(visit);
      if (!skipped || process.started + *skipped < latest) continue;
      latest = process.started + *skipped;
      found = find_permit(permits, process, visit);
      is_inside = found && visit.checks.back().landing + 1 < found->iterations_of(visit);
    }
  }
  return found;
}

std::string how_it_stopped(const Sighting& seen) {
  if (!seen.ending) return seen.is_out_of_time ? "the probe ran out of time" : "it showed no more progress";
  return seen.ending->signal ? fmt::format("it was killed by signal {}", seen.ending->signal)
                             : fmt::format("it exited with status {}", seen.ending->exit_status);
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

// For a job that has failed or was stopped. A failed self-check, once all the work is done, is no doubt.
void note_early_end(const Sighting& seen, Pilot& pilot, const ProbeOptions& options,
                    const Projection* projection, WholeJob& whole) {
  const std::optional<Whereabouts> last = whereabouts_of(seen.likely.timeline, pilot.outlines());
  const bool is_credited =
      last && std::ranges::any_of(last->process->visits, [&](const trace::LoopVisit& visit) {
        const Permit* permit = find_permit(pilot.permits(), *last->process, visit);
        return permit && permit->loop.place.feature == last->loop.feature &&
               is_running(*last->process, visit);
      });
  const bool is_projected = last && projection && projection->follows.feature == last->loop.feature;
  const size_t known = whole.doubts.size();
  if (last && last->is_inside && !is_credited && !is_projected)
    whole.doubts.push_back(fmt::format("{} has not come to its end", describe(last->loop)));
  if (last) note_followers(*last, pilot.outlines(), seen.ending.has_value(), whole);
  const bool is_the_job = last && is_whole_command(*last->process, options.command);
  if (is_the_job && whole.doubts.size() == known && (seen.ending || last->is_inside)) {
    if (!is_projected)
      whole.caveats.push_back(
          fmt::format("{} after the skip, with no long loop to come", how_it_stopped(seen)));
  } else if (!is_projected || !is_the_job) {
    whole.doubts.insert(whole.doubts.begin() + static_cast<ptrdiff_t>(known),
                        how_it_stopped(seen) + " after it had skipped ahead");
  }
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

}  // namespace

bool has_skipped(const Sighting& seen) {
  return std::ranges::any_of(seen.likely.timeline.traces, [](const trace::Trace& process) {
    return std::ranges::any_of(process.visits,
                               [](const trace::LoopVisit& visit) { return first_skip(visit).has_value(); });
  });
}

std::optional<SkipBans> second_try(const Sighting& seen, const Pilot& pilot, const ProbeOptions& options) {
  const double seconds_left =
      options.longest_seconds.value_or(usual_longest_probe_seconds) - seen.probe_seconds;
  std::vector<Suspicion> blamed = false_data_of(seen, pilot, options).suspicions;
  bool is_inside = false;
  const Permit* last = last_to_skip(seen.likely.timeline, pilot.permits(), is_inside);
  const bool is_broken =
      !seen.is_out_of_time && (!seen.is_finished() || !seen.incidents.failed_step.empty() ||
                               has_ended_in_skipped_loop(seen.likely.timeline));
  if (blamed.empty() && last && is_broken) blamed.push_back({last});
  SkipBans bans;
  for (const Suspicion& one : blamed) {
    const bool may_cut = one.is_from_jump || (one.cause == last && is_inside && is_broken);
    if (!one.is_from_jump && one.cause->can_be_waited_out(seconds_left)) {
      bans.waited_out.insert(one.cause->order.key);
    } else if (may_cut && seconds_left > seen.probe_seconds) {
      bans.only_cut.insert(one.cause->order.key);
    }
  }
  return bans.waited_out.empty() && bans.only_cut.empty() ? std::nullopt : std::optional(bans);
}

WholeJob after_skipping(const Sighting& seen, Pilot& pilot, const ProbeOptions& options) {
  const std::vector<Permit>& permits = pilot.permits();
  const JobSoFar& job = seen.likely;
  const Ledger ledger(job.timeline, permits);
  const Projection* projection = unskipped_projection(seen, permits, ledger);
  const auto total = [&](const JobSoFar& version) {
    const Interval run =
        projection ? projection->end + (version.elapsed - job.elapsed) : exactly(version.elapsed);
    return widened(run + saved_by_skipping(version.timeline, permits, options.confidence),
                   interval_of({{1, rerun_deviation}}, options.confidence));
  };
  WholeJob whole{total(job), total(seen.slowest), ledger.phases(pilot.outlines(), job.elapsed),
                 seen.incidents.doubts};
  if (projection) add_projected_phase(*projection, job.elapsed, whole.phases);
  const auto [suspicions, unseen_seconds] = false_data_of(seen, pilot, options);
  whole.time.high += unseen_seconds;
  whole.time.limit += unseen_seconds;
  const double low_share = whole.time.low / whole.time.median;
  for (const Suspicion& one : suspicions) {
    if (std::ranges::count(whole.doubts, one.sentence) == 0) whole.doubts.push_back(one.sentence);
    // What came later may have been too long as well as too short.
    whole.time.low =
        std::min(whole.time.low, low_share * (one.since + ledger.saved(-INFINITY, one.since + 1e-3)));
  }
  note_uncredited(job.timeline, permits, ledger, whole);
  if (!seen.is_finished() || has_ended_in_skipped_loop(job.timeline)) {
    // The guard's word on a failed step tells no more than this does.
    std::erase_if(whole.doubts,
                  [&](const std::string& doubt) { return doubt == seen.incidents.failed_step; });
    note_early_end(seen, pilot, options, projection, whole);
  }
  for (const Permit& permit : permits) {
    if (!permit.projection.may_end_sooner) continue;
    whole.may_end_sooner = true;
    whole.caveats.push_back(
        fmt::format("{} has another exit, which may end it much sooner", describe(permit.loop.place)));
  }
  whole.projection = projection ? *projection : std::ranges::max(permits, {}, &Permit::seconds).projection;
  whole.may_end_sooner |= projection && projection->may_end_sooner;
  // The job was at least as long as it seemed before anything was false.
  if (!whole.doubts.empty() && seen.before_skipping)
    whole.time.low = std::max(whole.time.low, seen.before_skipping->low);
  return whole;
}

WholeJob without_skipping(const Sighting& seen, const ProbeOptions& options, const Interval& time,
                          const Interval& slowest) {
  const JobSoFar& job = seen.likely;
  Outlines outlines;
  WholeJob whole{time, slowest, Ledger(job.timeline, {}).phases(outlines, job.elapsed),
                 seen.incidents.doubts};
  if (seen.ending) return whole;
  const Projection& projection = *seen.estimate.projected.projection;
  add_projected_phase(projection, job.elapsed, whole.phases);
  whole.may_end_sooner = projection.may_end_sooner;
  whole.projection = projection;
  if (projection.may_end_sooner)
    whole.caveats.emplace_back(
        "that is the longest that the loop can run; another exit may end it much sooner");
  if (projection.follows.source != trace::CountSource::code) {
    whole.caveats.emplace_back("it cannot see what follows the last of them");
    return whole;
  }
  for (const trace::Trace& process : job.timeline.traces) {
    const std::optional<Phase> phase =
        read_phase(trace::TraceView(process), projection.follows.feature, last_snapshot(process));
    if (process.ended || !phase) continue;
    note_followers({&process, projection.follows, phase->entries}, outlines, false, whole);
    if (!is_whole_command(process, options.command))
      whole.doubts.push_back(fmt::format("{} is a step of a script, which may have more", process.program));
    break;
  }
  if (projection.inside)
    whole.doubts.push_back(
        fmt::format("it lies inside {}, which may enter it again", describe(*projection.inside)));
  if (projection.basis.fills_memory)
    whole.caveats.emplace_back(
        "it fills memory, as set-up does; a longer --max-probe would wait for its end");
  if (seen.why_no_skip) whole.caveats.push_back("it could not skip ahead, as " + *seen.why_no_skip);
  return whole;
}

}  // namespace perfcast::forecast
