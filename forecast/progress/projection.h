// When a job will end, from its own progress so far and with no model.
#pragma once

#include <optional>
#include <string>

#include "collector/profile/traces.h"
#include "collector/store/run_folder.h"
#include "forecast/progress/phase_end.h"

namespace perfcast::forecast {

// Whether waiting may bring a projection.
enum class Prospect {
  unlikely,
  unknown,
  likely,  // something with an end is under way
};

struct Projected {
  std::optional<Projection> projection;
  std::string reason;  // why there is none, as a clause: "no loop has run long enough to show its pace"
  Prospect prospect = Prospect::unknown;
  std::string fix;  // what the user can do about it
};

// For any moment of a run. `now` and the projection's times are seconds since `timeline.launched`, and its
// end is never in the past. It keeps no state, and gets tighter as the timeline grows.
Projected project(const collector::Timeline& timeline, double now, const collector::CountedSteps& steps,
                  double confidence);

}  // namespace perfcast::forecast
