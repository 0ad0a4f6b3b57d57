// A model's sum over the phases of its runs, each of which grows with values of its own.
#pragma once

#include <optional>
#include <vector>

#include "collector/profile/traces.h"
#include "models/course.h"
#include "models/data/example.h"

namespace perfcast::forecast {

struct ObservedRun {
  const collector::Timeline* stage = nullptr;
  double seconds = 0;
  const models::Inputs* inputs = nullptr;  // that a probe of it sees
};

// The phases of the longest run from `main_loop` on, with extents that hold in the other runs. None unless
// several phases matter, and a probe sees the sizes of all that do.
std::optional<models::Course> common_course(std::vector<ObservedRun> runs, const std::string& main_loop);

}  // namespace perfcast::forecast
