#include "forecast/probe/second_try.h"

#include <algorithm>

namespace perfcast::forecast {
namespace {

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

}  // namespace

std::optional<SkipBans> second_try(const Sighting& seen, const Pilot& pilot, const WholeJob& first,
                                   double seconds_left) {
  const collector::Timeline& timeline = seen.likely.job.timeline;
  const bool is_broken =
      !seen.is_out_of_time &&
      (!seen.is_finished() || !seen.incidents.failed_step.empty() || has_ended_in_skipped_loop(timeline));
  const auto is_passed = [](const collector::ScriptStep& step) {
    return step.fate == collector::ScriptStep::Fate::passed_over;
  };
  const bool has_passed = std::ranges::any_of(seen.likely.script.steps, is_passed);
  if (first.may_be_endless) return std::nullopt;
  if (first.doubts_steps || (is_broken && (has_passed || !seen.steps.empty()))) {
    if (first.time.median < affordable_share * seconds_left) return SkipBans{.all = true};
    // A loop's turns may each skip, though none can be left out.
    return has_passed && !pilot.permits().empty() ? std::optional(SkipBans{.steps = true}) : std::nullopt;
  }
  std::vector<Suspicion> blamed = first.suspicions;
  bool is_inside = false;
  const Permit* last = last_to_skip(timeline, pilot.permits(), is_inside);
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

}  // namespace perfcast::forecast
