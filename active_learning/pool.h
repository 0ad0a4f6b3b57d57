// The configurations that are weighed at one time: a thousand or so that stand for a space of any size.
#pragma once

#include "active_learning/aim.h"
#include "models/data/sample.h"
#include "study/history.h"

namespace perfcast::active_learning {

// Allowed, different, and not yet run.
struct Pool {
  std::vector<study::Point> points;
  size_t uniform = 0;  // so many of the first are a uniform sample; the rest lie where that is thin
  size_t trials = 0;   // that had ended when it was gathered
};

Pool gather_pool(const study::Space& space, const Aim& aim, const study::History& history, const Pool& last,
                 study::Random& random);

// So many places among the weights, each as often as its share of their sum asks.
std::vector<size_t> spread_by_weight(const std::vector<double>& weights, size_t count, study::Random& random);

// How like the others a place is on average, from 0 to 1.
double typicality(const models::FeatureRow& place, const std::vector<models::FeatureRow>& others);

}  // namespace perfcast::active_learning
