// Where a script may have gone another way, or a step have done less, because a probe has shortened an
// earlier step.
#pragma once

#include <string>
#include <vector>

#include "collector/probe/incidents.h"
#include "collector/probe/script_steps.h"
#include "collector/profile/traces.h"

namespace perfcast::forecast {

struct StepDoubt {
  std::string sentence;
  double since = 0;         // since the launch; infinite while no step that is in doubt has begun
  bool is_endless = false;  // a loop on results, which no second try may see the end of
};

std::vector<StepDoubt> suspect_steps(const collector::Script& script, const collector::Timeline& timeline,
                                     const collector::Incidents& incidents);

}  // namespace perfcast::forecast
