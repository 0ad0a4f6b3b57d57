#include "models/gp/gaussian_process.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "base/normal.h"

namespace perfcast::models {

template <typename Real>
GaussianProcess<Real>::GaussianProcess(MaternKernel kernel, std::vector<GpObservation> observations)
    : kernel_(std::move(kernel)),
      observations_(std::move(observations)),
      points_(covariance().points_of(observations_)) {
  Matrix covariances = covariance().among(points_).covariances;
  for (Eigen::Index i = 0; i < points_.rows(); ++i)
    covariances(i, i) += static_cast<Real>(observations_[i].noise);
  factor_ = covariances.llt().matrixL();
}

template <typename Real>
void GaussianProcess<Real>::add(const GpObservation& observation) {
  const Eigen::Index count = points_.rows();
  const Matrix point = covariance().points_of(std::vector{observation});
  const Vector row = whitened(point);
  const double left = covariance().variances(point)[0] - row.squaredNorm();
  observations_.push_back(observation);
  points_.conservativeResize(count + 1, Eigen::NoChange);
  points_.row(count) = point;
  factor_.conservativeResizeLike(Matrix::Zero(count + 1, count + 1));
  factor_.row(count).head(count) = row;
  factor_(count, count) =
      static_cast<Real>(std::sqrt(std::max(left, 0.0) + kernel_.noise_variance() + observation.noise));
}

template <typename Real>
void GaussianProcess<Real>::settle(size_t number, double value, bool lower_bound) {
  observations_[number].value = value;
  observations_[number].lower_bound = lower_bound;
}

template <typename Real>
auto GaussianProcess<Real>::innovations(double prior_mean) const -> Vector {
  const Eigen::Index count = points_.rows();
  Vector foretold = Vector::Constant(count, static_cast<Real>(prior_mean));
  Vector scores = Vector::Zero(count);
  for (Eigen::Index i = 0; i < count; ++i) {
    const GpObservation& observation = observations_[i];
    if (!observation.value) continue;
    const double z = (*observation.value - foretold[i]) / factor_(i, i);
    scores[i] = static_cast<Real>(observation.lower_bound ? base::normal_mean_above(z) : z);
    foretold.tail(count - i) += scores[i] * factor_.col(i).tail(count - i);
  }
  return scores;
}

template <typename Real>
auto GaussianProcess<Real>::whitened(const Matrix& points) const -> Matrix {
  Matrix across = covariance().between(points_, points);
  if (across.size() > 0) factor_.template triangularView<Eigen::Lower>().solveInPlace(across);
  return across;
}

template <typename Real>
auto GaussianProcess<Real>::weights() const -> Vector {
  return factor_.transpose().template triangularView<Eigen::Upper>().solve(innovations(0));
}

template <typename Real>
std::vector<Posterior> GaussianProcess<Real>::predict(const std::vector<FeatureRow>& rows) const {
  const Matrix points = covariance().points_of(rows);
  const Matrix explained = whitened(points);
  const Vector variances = covariance().variances(points);
  const Vector scores = innovations(0);
  std::vector<Posterior> posteriors(rows.size());
  for (Eigen::Index i = 0; i < points.rows(); ++i) {
    posteriors[i] = {explained.col(i).dot(scores),
                     std::sqrt(std::max<double>(variances[i] - explained.col(i).squaredNorm(), 0))};
  }
  return posteriors;
}

template class GaussianProcess<float>;
template class GaussianProcess<double>;

}  // namespace perfcast::models
