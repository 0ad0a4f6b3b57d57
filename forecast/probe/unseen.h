// What is known to come after the place at which a probe saw a job last.
#pragma once

#include "forecast/probe/watch.h"

namespace perfcast::forecast {

struct Reservations {
  std::vector<std::string> doubts;   // why a time is only a lower bound
  std::vector<std::string> caveats;  // what it takes for granted
};

// Whether the job is a script with more work than the step at hand.
bool is_of_several_steps(const collector::Script& script);

// Both are for a job that has a projection.
void note_beyond_projection(const Sighting& seen, const ProbeOptions& options, Reservations& found);
// None unless the projection is that of the step, and covers it to its end.
std::optional<StepForecast> whole_forecast_of(const collector::ScriptStep& step, const Sighting& seen);

// For a job that has skipped, and then has failed or was stopped. `projection` is that of a later loop, or
// null.
void note_early_end(const Sighting& seen, Pilot& pilot, const ProbeOptions& options,
                    const Projection* projection, Reservations& found);

// "exited with status 3" or "was killed by signal 11".
std::string describe(const collector::Ending& ending);

}  // namespace perfcast::forecast
