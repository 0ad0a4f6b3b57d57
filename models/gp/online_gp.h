// A Gaussian process for a search, which is fitted for every proposal and refits its kernel only now and
// then.
#pragma once

#include <memory>
#include <vector>

#include "models/gp/hyperparameters.h"

namespace perfcast::models {

template <typename Real>
class GaussianProcess;

class OnlineGp {
 public:
  // The kernel is fitted to lie within a few factors of one with these axes, which is separable.
  explicit OnlineGp(std::vector<KernelAxis> expected);

  // Takes at least one row. Of very many it keeps those with the lowest targets, and a spread of the others.
  // Targets should have a mean near 0 and a variance near 1. `running` are being measured.
  // `noises` is empty, or has a further variance for each target.
  void fit(const std::vector<FeatureRow>& rows, const std::vector<double>& targets,
           const std::vector<FeatureRow>& running, const std::vector<double>& noises = {});
  std::vector<Posterior> predict(const std::vector<FeatureRow>& rows) const;

 private:
  KernelPrior prior_;
  MaternKernel kernel_;
  size_t fitted_to_ = 0;  // rows
  std::shared_ptr<const GaussianProcess<float>> process_;
};

}  // namespace perfcast::models
