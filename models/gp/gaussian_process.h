// Gaussian process regression: the exact posterior, by Cholesky's factor L of the observations' covariance.
// See Rasmussen and Williams (2006), algorithm 2.1.
#pragma once

#include <Eigen/Core>
#include <vector>

#include "models/gp/covariance.h"
#include "models/gp/kernel.h"
#include "models/gp/observation.h"

namespace perfcast::models {

// `Real` is double, or float, which halves the time and needs a relative jitter of about a thousandth.
template <typename Real>
class GaussianProcess {
 public:
  using Matrix = Eigen::MatrixX<Real>;
  using Vector = Eigen::VectorX<Real>;

  // Observations are numbered from 0, in the order given. A bound is judged by those before it.
  GaussianProcess(MaternKernel kernel, std::vector<GpObservation> observations);
  // Costs the square of the observations, where a new process would cost their cube.
  void add(const GpObservation& observation);
  void settle(size_t number, double value, bool lower_bound);

  // With a prior mean of 0.
  std::vector<Posterior> predict(const std::vector<FeatureRow>& rows) const;
  // Likewise. The mean at a point is the sum of these times its covariances with the observations.
  Vector weights() const;

  // How far each observation lies from what the earlier ones foretold, in standard deviations.
  Vector innovations(double prior_mean) const;
  // L^-1 times the observations' covariances with the points, a column for each point. Its product with the
  // innovations moves the point's mean, and its squared norm is what the variance there has lost.
  Matrix whitened(const Matrix& points) const;

  Covariance<Real> covariance() const { return {kernel_}; }
  const std::vector<GpObservation>& observations() const { return observations_; }
  const Matrix& factor() const { return factor_; }

 private:
  MaternKernel kernel_;
  std::vector<GpObservation> observations_;
  Matrix points_;
  Matrix factor_;  // L, in the lower triangle
};

extern template class GaussianProcess<float>;
extern template class GaussianProcess<double>;

}  // namespace perfcast::models
