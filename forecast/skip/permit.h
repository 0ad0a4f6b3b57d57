// A loop that a probe lets skip, and what was known of it by then.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "forecast/progress/phase_end.h"
#include "forecast/skip/outline.h"
#include "instrument/trace/skipping.h"

namespace perfcast::forecast {

inline constexpr double affordable_share = 0.85;
// The guard's delays are taken off each process and each note by itself, so their order is unsure within
// this.
inline constexpr double clock_slack_seconds = 0.04;

struct Permit {
  trace::SkipOrder order;
  SkippableLoop loop;
  std::vector<Followed> periodic_tests;  // for the order's periods
  double start = 0;                      // of its entry, since the launch
  double seconds = 0;                    // that this was to take in all
  Interval count_ratio = exactly(1);     // of the true iterations to those that it is taken to have
  Projection projection;
  std::optional<Sequel> sequel;
  bool builds_data = false;  // from which later loops may take their counts

  bool covers(const trace::Trace& process, const trace::LoopVisit& visit) const {
    return order.group == process.group && order.key == visit.key &&
           (order.entry == 0 || order.entry == visit.entry);
  }

  // In a new probe, with time to spare for what follows.
  bool can_be_waited_out(double seconds_left) const {
    return start + seconds < affordable_share * seconds_left;
  }

  // The iterations that a visit is taken to have; 0 if unknown.
  uint64_t iterations_of(const trace::LoopVisit& visit) const {
    const uint64_t trips = visit.checks.back().trips;
    return order.iterations > 0 && (trips == 0 || order.iterations < trips) ? order.iterations : trips;
  }
};

// Null where that process may not skip the loop.
inline const Permit* find_permit(const std::vector<Permit>& permits, const trace::Trace& process,
                                 const trace::LoopVisit& visit) {
  for (const Permit& permit : permits) {
    if (permit.covers(process, visit)) return &permit;
  }
  return nullptr;
}

// A visit that an exception has left has no end either, but its thread may have come again.
inline bool is_running(const trace::Trace& process, const trace::LoopVisit& visit) {
  return visit.ending == trace::VisitEnd::none &&
         std::none_of(&visit + 1, process.visits.data() + process.visits.size(),
                      [&](const trace::LoopVisit& later) {
                        return later.key == visit.key && later.thread == visit.thread;
                      });
}

// The check's own, or one that another thread has taken meanwhile.
inline std::optional<double> snapshot_in(const trace::Trace& process, const trace::LoopCheck& check) {
  const auto found = std::ranges::lower_bound(process.snapshots, check.arrived);
  return found != process.snapshots.end() && *found <= check.resumed ? std::optional(*found) : std::nullopt;
}

// When it first left iterations out, in its trace's time.
inline std::optional<double> first_skip(const trace::LoopVisit& visit) {
  for (const trace::LoopCheck& check : visit.checks) {
    if (check.jumps()) return check.arrived;
  }
  return visit.ending == trace::VisitEnd::cut ? std::optional(visit.checks.back().arrived) : std::nullopt;
}

}  // namespace perfcast::forecast
