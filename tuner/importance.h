// Which parameters mattered in a study: Sobol's total effects, by the estimator of Jansen (1999).
#pragma once

#include "study/history.h"

namespace perfcast::tuner {

struct Importance {
  std::string parameter;
  double share = 0;  // of the variation in the objective that changing one parameter at a time brings
};

// The largest first. Empty where the trials are too few, or a smooth model of them explains too little.
// The space gives only the parameters' names: all else comes from the trials, so that a report, which lacks
// the study's file, gets the same shares as `tune`.
std::vector<Importance> importances(const study::Space& space, const study::History& history);

}  // namespace perfcast::tuner
