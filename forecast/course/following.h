// When a running job will end, by the course that an earlier run of it or a probe has taken.
//
// The phase at hand ends as its own progress says, bent by the earlier curve. Each later one takes what it
// took then, times the growth of its extents, and times the speed that the phase at hand shows.
#pragma once

#include <optional>
#include <string>

#include "collector/profile/traces.h"
#include "forecast/progress/phase_end.h"
#include "models/course.h"

namespace perfcast::forecast {

struct Precedent {
  models::Course course;
  bool is_same_command = false;  // in the same folder, and with the same files
  bool is_probe = false;
};

// `own` is the job's projection. None where the job has shown none of the course's phases, or has left it.
std::optional<Interval> follow_course(const Precedent& precedent, const collector::Timeline& timeline,
                                      double now, const std::optional<Projection>& own, double confidence);

}  // namespace perfcast::forecast
