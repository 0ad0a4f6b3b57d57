// Which parameters mattered in a study.
#pragma once

#include "study/history.h"

namespace perfcast::tuner {

struct Importance {
  std::string parameter;
  double share = 0;  // of the variation in the objective that changing one parameter at a time brings
};

// The largest first. Empty where the trials are too few, or a smooth model of them explains too little.
std::vector<Importance> importances(const study::Space& space, const study::History& history);

}  // namespace perfcast::tuner
