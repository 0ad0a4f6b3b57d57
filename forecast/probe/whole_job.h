// From what a probe has seen of a job to the whole of it, with the time that it skipped.
#pragma once

#include "forecast/probe/unseen.h"
#include "forecast/skip/false_data.h"

namespace perfcast::forecast {

bool has_skipped(const Sighting& seen);
// As by a call of exit().
bool has_ended_in_skipped_loop(const collector::Timeline& timeline);

struct WholeJob {
  Interval time;
  Interval slowest;  // as Sighting::slowest
  std::vector<JobPhase> phases;
  Reservations reservations;
  bool may_end_sooner = false;
  std::optional<Projection> projection;  // of its longest loop
  double rerun_deviation = 0;            // that `time` has in it
  // What a second try may mend.
  std::vector<Suspicion> suspicions;
  bool doubts_steps = false;
  bool may_be_endless = false;
};

// For a job that has skipped.
WholeJob after_skipping(const Sighting& seen, Pilot& pilot, const ProbeOptions& options);

// For one that has run to its end. `least_deviation` is what else is known of its noise.
WholeJob as_finished(const Sighting& seen, const ProbeOptions& options, double least_deviation);

// For one that was stopped, and whose `time` is its projection's.
WholeJob as_projected(const Sighting& seen, const ProbeOptions& options, const Interval& time,
                      const Interval& slowest);

}  // namespace perfcast::forecast
