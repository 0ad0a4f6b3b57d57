// A bridge's covariance, and the priors of its hyperparameters. It is in units of a variance that is
// integrated out.
#pragma once

#include <cstddef>
#include <vector>

#include "models/bridge/bridge.h"

namespace perfcast::models {

// The hyperparameters that all inputs share come first.
size_t shared_settings();
size_t count_settings(const BridgeLayout& layout);

using PointPairs = std::vector<std::pair<const BridgePoint*, const BridgePoint*>>;

// Pairs of places, with all that no setting changes worked out once.
class Pairs {
 public:
  Pairs(const BridgeLayout& layout, const PointPairs& pairs);

  // For each pair, without noise.
  std::vector<double> covariances(const Draw& draw) const;

 private:
  const BridgeLayout& layout_;
  size_t count_;
  // Each holds a run of count_ numbers for each of its terms.
  std::vector<double> gaps_;
  std::vector<double> products_;
  std::vector<double> work_products_;  // an exponent acts on the work, and not on the start-up
  std::vector<double> source_products_;
};

// The source's log seconds less their centre, held at the edge beyond the trained range. A change of slope
// that a few noisy runs suggest would otherwise grow into a large error there.
double held_source(const BridgeLayout& layout, const BridgePoint& place);

// The variance of a run's own noise.
double noise_of(const Draw& draw);

}  // namespace perfcast::models
