// From what a probe has seen of a job to the whole of it: the time that it skipped, and what it has not seen.
#pragma once

#include "forecast/probe/watch.h"

namespace perfcast::forecast {

bool has_skipped(const Sighting& seen);

// How to probe again, where a skip has misled or broken the job and the time that is left allows better.
std::optional<SkipBans> second_try(const Sighting& seen, const Pilot& pilot, const ProbeOptions& options);

struct WholeJob {
  Interval time;
  Interval slowest;  // as Sighting::slowest
  std::vector<JobPhase> phases;
  std::vector<std::string> doubts;   // why `time` is only a lower bound
  std::vector<std::string> caveats;  // what it takes for granted
  bool may_end_sooner = false;
  std::optional<Projection> projection;  // of its longest loop
};

// For a job that has skipped.
WholeJob after_skipping(const Sighting& seen, Pilot& pilot, const ProbeOptions& options);

// For a job that has not, and whose `time` is its own or its projection's.
WholeJob without_skipping(const Sighting& seen, const ProbeOptions& options, const Interval& time,
                          const Interval& slowest);

}  // namespace perfcast::forecast
