#include "models/gp/hyperparameters.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "models/gp/covariance.h"

namespace perfcast::models {
namespace {

// In the order of hyperparameters_of().
std::vector<double> deviations_of(const KernelPrior& prior) {
  std::vector<double> deviations{prior.amplitude, prior.signal, prior.noise};
  for (size_t axis = 0; axis < prior.median.axes.size(); ++axis)
    deviations.insert(deviations.end(), {prior.lengths, prior.lengths, prior.slopes});
  return deviations;
}

}  // namespace

std::vector<double*> hyperparameters_of(MaternKernel& kernel) {
  std::vector<double*> all{&kernel.amplitude, &kernel.signal, &kernel.noise};
  for (KernelAxis& axis : kernel.axes) all.insert(all.end(), {&axis.stretch, &axis.jump, &axis.slope});
  return all;
}

template <typename Real>
LogEvidence log_evidence_of(const MaternKernel& kernel, const std::vector<GpObservation>& observations) {
  using Matrix = Eigen::MatrixX<Real>;
  const Covariance<Real> covariance{kernel};
  const Matrix points = covariance.points_of(observations);
  const Eigen::Index count = points.rows();
  Eigen::VectorX<Real> targets(count);
  for (Eigen::Index i = 0; i < count; ++i) targets[i] = static_cast<Real>(*observations[i].value);

  const auto gram = covariance.among(points);
  Matrix covariances = gram.covariances;
  for (Eigen::Index i = 0; i < count; ++i) covariances(i, i) += static_cast<Real>(observations[i].noise);
  const Eigen::LLT<Eigen::Ref<Matrix>> factors(covariances);
  const Matrix inverse = factors.solve(Matrix::Identity(count, count));
  const Eigen::VectorX<Real> weights = inverse * targets;
  // The evidence's derivative by each covariance, which stands twice in the matrix unless on the diagonal.
  Matrix slopes = weights * weights.transpose() - inverse;
  slopes.template triangularView<Eigen::StrictlyUpper>().setZero();
  slopes.diagonal() /= 2;
  return {-weights.dot(targets) / 2 - factors.matrixLLT().diagonal().array().log().sum(),
          covariance.gradient(points, gram, slopes)};
}

template <typename Real>
KernelFit fit_kernel(const std::vector<GpObservation>& observations, const KernelPrior& prior,
                     const MaternKernel& start, const Rprop& rprop) {
  KernelFit fit{start, start, -HUGE_VAL};
  MaternKernel median = prior.median;
  const std::vector<double*> medians = hyperparameters_of(median);
  const std::vector<double*> values = hyperparameters_of(fit.last);
  const std::vector<double> deviations = deviations_of(prior);
  std::vector<double> strides(values.size(), rprop.first_stride);
  std::vector<double> last_slopes(values.size());
  for (int step = 0; step < rprop.steps; ++step) {
    const MaternKernel here = fit.last;
    auto [log_posterior, gradient] = log_evidence_of<Real>(here, observations);
    const std::vector<double*> evidence_slopes = hyperparameters_of(gradient);
    for (size_t i = 0; i < values.size(); ++i) {
      if (deviations[i] == 0 || *medians[i] == 0) continue;
      const double z = std::log(*values[i] / *medians[i]) / deviations[i];
      log_posterior -= z * z / 2;
      const double slope = *evidence_slopes[i] - z / deviations[i];
      if (slope * last_slopes[i] > 0) strides[i] = std::min(rprop.growth * strides[i], rprop.longest_stride);
      if (slope * last_slopes[i] < 0) strides[i] /= 2;
      if (std::abs(slope) > 0) *values[i] *= std::exp(std::copysign(strides[i], slope));
      last_slopes[i] = slope;
    }
    if (log_posterior > fit.log_posterior) {
      fit.best = here;
      fit.log_posterior = log_posterior;
    }
  }
  return fit;
}

template LogEvidence log_evidence_of<double>(const MaternKernel&, const std::vector<GpObservation>&);
template KernelFit fit_kernel<float>(const std::vector<GpObservation>&, const KernelPrior&,
                                     const MaternKernel&, const Rprop&);
template KernelFit fit_kernel<double>(const std::vector<GpObservation>&, const KernelPrior&,
                                      const MaternKernel&, const Rprop&);

}  // namespace perfcast::models
