// A kernel's values between points, which are the rows of matrices, and their derivatives.
#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

#include "models/gp/kernel.h"
#include "models/gp/observation.h"

namespace perfcast::models {

// `Real` is float or double.
template <typename Real>
struct Covariance {
  using Matrix = Eigen::MatrixX<Real>;

  const MaternKernel& kernel;

  Matrix points_of(const std::vector<FeatureRow>& rows) const;
  Matrix points_of(const std::vector<GpObservation>& observations) const;

  // Without noise: a row for each known point, and a column for each that is asked for.
  Matrix between(const Matrix& known, const Matrix& asked) const;
  Eigen::VectorX<Real> variances(const Matrix& points) const;

  // The covariance of observations at some points, noise included. All three are lower triangles.
  struct Gram {
    Matrix covariances;
    Matrix correlations;
    Matrix decays;  // the correlations' derivatives by the squared distance; empty if the kernel is separable
  };
  Gram among(const Matrix& points) const;

  // The derivatives of the sum of weights * gram.covariances, by the logarithm of each hyperparameter, in the
  // kernel's own shape. The weights are a lower triangle too.
  MaternKernel gradient(const Matrix& points, const Gram& gram, const Matrix& weights) const;
};

extern template struct Covariance<float>;
extern template struct Covariance<double>;

// The sum of the weights times the covariances of their points with one more. The kernel is not separable,
// and the points lie axis by axis.
double weighted_covariances(const MaternKernel& kernel, std::span<const float> points,
                            std::span<const double> weights, RowView point);

}  // namespace perfcast::models
