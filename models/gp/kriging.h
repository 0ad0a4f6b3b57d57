// A Gaussian process over a fixed set of sites, which tells what one more observation would teach about them:
// the variance reduction of Cohn (1996), known as ALC.
#pragma once

#include <memory>
#include <vector>

#include "models/gp/kernel.h"
#include "models/gp/observation.h"

namespace perfcast::models {

class Kriging {
 public:
  // The prior mean is the first value observed.
  Kriging(const MaternKernel& kernel, const std::vector<FeatureRow>& sites,
          std::vector<GpObservation> observations);
  ~Kriging();

  // Observations are numbered from 0, in the order given.
  size_t add(const GpObservation& observation);
  void settle(size_t number, double value, bool lower_bound);

  // For each site. A variance includes the noise of an observation.
  std::vector<double> means() const;
  std::vector<double> variances() const;

  // Names the sites that matter, and those that may be observed next.
  void focus(const std::vector<size_t>& targets, const std::vector<size_t>& candidates);
  // For each candidate, by how much observing it would lower the sum of the targets' standard deviations.
  std::vector<double> gains() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace perfcast::models
