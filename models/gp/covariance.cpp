#include "models/gp/covariance.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace perfcast::models {
namespace {

using Eigen::ArrayX;
using Eigen::Index;
using Eigen::MatrixX;

constexpr double same_coordinate = 1e-5F;

// 1 or 0, but for a ramp too narrow to matter, which spares a branch.
template <typename Real>
Real differs(Real gap) {
  return std::min(std::abs(gap) * static_cast<Real>(1 / same_coordinate), Real{1});
}

// From one point to each of the others: the level and the axes' lines.
template <typename Real>
ArrayX<Real> linear_part(const MaternKernel& kernel, const auto& points, const auto& point) {
  ArrayX<Real> sums = ArrayX<Real>::Constant(points.rows(), static_cast<Real>(kernel.level));
  for (Index j = 0; j < points.cols(); ++j) {
    const auto slope = static_cast<Real>(kernel.axes[j].slope);
    const Real own = point[j];
    const auto coordinates = points.col(j).array().template cast<Real>();
    if (kernel.axes[j].is_word) {
      sums += slope * (coordinates == own).template cast<Real>();
    } else if (slope > 0) {
      sums += slope * own * coordinates;
    }
  }
  return sums;
}

// Likewise their distances, times the root of 3.
template <typename Real>
ArrayX<Real> distances(const MaternKernel& kernel, const auto& points, const auto& point) {
  const Index count = points.rows();
  ArrayX<Real> squares = ArrayX<Real>::Zero(count);
  for (Index j = 0; j < points.cols(); ++j) {
    const KernelAxis& axis = kernel.axes[j];
    const auto stretch = static_cast<Real>(axis.is_word ? 0 : axis.stretch);
    const auto jump = static_cast<Real>(axis.is_word ? axis.stretch + axis.jump : axis.jump);
    const auto* coordinates = points.col(j).data();
    const Real own = point[j];
#pragma omp simd
    for (Index row = 0; row < count; ++row) {
      const Real gap = coordinates[row] - own;
      squares[row] += stretch * gap * gap + jump * differs(gap);
    }
  }
  return (3 * squares).sqrt();
}

// Calls visit(i, work(r, jumps)) with the terms of a separable kernel from asked[i] to all of `known`. A
// parameter has few values as a rule, so the work is done once for each.
template <typename Real>
void for_each_value(const KernelAxis& axis, const ArrayX<Real>& known, const ArrayX<Real>& asked,
                    const auto& work, const auto& visit) {
  std::map<Real, ArrayX<Real>> done;
  for (Index i = 0; i < asked.size(); ++i) {
    const auto [entry, is_new] = done.try_emplace(asked[i]);
    if (is_new) {
      const ArrayX<Real> gaps = (known - asked[i]).abs();
      const ArrayX<Real> differences = (gaps > 0).template cast<Real>();
      entry->second = work(static_cast<Real>(axis.stretch) * (axis.is_word ? differences : gaps),
                           static_cast<Real>(axis.jump) * differences);
    }
    visit(i, entry->second);
  }
}

template <typename Real>
MatrixX<Real> separable_correlations(const MaternKernel& kernel, const MatrixX<Real>& known,
                                     const MatrixX<Real>& asked) {
  MatrixX<Real> product = MatrixX<Real>::Ones(known.rows(), asked.rows());
  for (Index j = 0; j < known.cols(); ++j) {
    for_each_value<Real>(
        kernel.axes[j], known.col(j), asked.col(j),
        [](const auto& reach, const auto& jumps) -> ArrayX<Real> {
          return (1 + reach) * (-reach - jumps).exp();
        },
        [&](Index i, const ArrayX<Real>& factors) { product.col(i).array() *= factors; });
  }
  return product;
}

// These two give the derivatives of the weighted sum of correlations by an axis's stretch and jump.
template <typename Real>
KernelAxis separable_gradient(const KernelAxis& axis, const ArrayX<Real>& coordinates,
                              const MatrixX<Real>& weighted_correlations) {
  const auto sum_of = [&](const auto& change) {
    double sum = 0;
    for_each_value(axis, coordinates, coordinates, change, [&](Index i, const ArrayX<Real>& changes) {
      sum += weighted_correlations.col(i).dot(changes.matrix());
    });
    return sum;
  };
  const auto by_stretch = [](const auto& reach, const auto&) -> ArrayX<Real> {
    return -reach.square() / (1 + reach);
  };
  const auto by_jump = [](const auto&, const auto& jumps) -> ArrayX<Real> { return -jumps; };
  return {axis.stretch > 0 ? sum_of(by_stretch) : 0, axis.jump > 0 ? sum_of(by_jump) : 0};
}

template <typename Real>
KernelAxis radial_gradient(const KernelAxis& axis, const ArrayX<Real>& coordinates,
                           const MatrixX<Real>& weighted_decays) {
  const Index count = coordinates.size();
  Real squares = 0;
  Real differences = 0;
  for (Index a = 0; a < count; ++a) {
#pragma omp simd reduction(+ : squares, differences)
    for (Index b = a + 1; b < count; ++b) {
      const Real gap = coordinates[b] - coordinates[a];
      squares += weighted_decays(b, a) * gap * gap;
      differences += weighted_decays(b, a) * differs(gap);
    }
  }
  return {axis.stretch * (axis.is_word ? differences : squares), axis.jump * differences};
}

template <typename Real>
double weighted_line(const KernelAxis& axis, const ArrayX<Real>& coordinates, const MatrixX<Real>& weights) {
  double sum = 0;
  for (Index a = 0; axis.slope > 0 && a < coordinates.size(); ++a) {
    const auto column = weights.col(a).tail(coordinates.size() - a).array();
    const auto others = coordinates.tail(column.size());
    sum += axis.is_word ? (others == coordinates[a]).select(column, Real{0}).sum()
                        : coordinates[a] * (others * column).sum();
  }
  return axis.slope * sum;
}

}  // namespace

template <typename Real>
auto Covariance<Real>::points_of(const std::vector<FeatureRow>& rows) const -> Matrix {
  Matrix points(rows.size(), kernel.axes.size());
  for (Index i = 0; i < points.rows(); ++i)
    points.row(i) = Eigen::VectorXd::Map(rows[i].data(), points.cols()).template cast<Real>();
  return points;
}

template <typename Real>
auto Covariance<Real>::points_of(const std::vector<GpObservation>& observations) const -> Matrix {
  std::vector<FeatureRow> rows(observations.size());
  std::ranges::transform(observations, rows.begin(), &GpObservation::point);
  return points_of(rows);
}

template <typename Real>
auto Covariance<Real>::between(const Matrix& known, const Matrix& asked) const -> Matrix {
  Matrix matrix =
      kernel.is_separable ? separable_correlations(kernel, known, asked) : Matrix(known.rows(), asked.rows());
  for (Index i = 0; i < asked.rows(); ++i) {
    auto column = matrix.col(i).array();
    if (!kernel.is_separable) {
      const ArrayX<Real> distance = distances<Real>(kernel, known, asked.row(i));
      column = (1 + distance) * (-distance).exp();
    }
    column = static_cast<Real>(kernel.amplitude) *
             (linear_part<Real>(kernel, known, asked.row(i)) + static_cast<Real>(kernel.signal) * column);
  }
  return matrix;
}

template <typename Real>
Eigen::VectorX<Real> Covariance<Real>::variances(const Matrix& points) const {
  Eigen::VectorX<Real> sums(points.rows());
  for (Index i = 0; i < points.rows(); ++i) {
    double sum = kernel.level + kernel.signal;
    for (Index j = 0; j < points.cols(); ++j)
      sum += kernel.axes[j].slope * (kernel.axes[j].is_word ? 1 : points(i, j) * points(i, j));
    sums[i] = static_cast<Real>(kernel.amplitude * sum);
  }
  return sums;
}

template <typename Real>
auto Covariance<Real>::among(const Matrix& points) const -> Gram {
  const Index count = points.rows();
  Gram gram{Matrix::Zero(count, count)};
  if (kernel.is_separable) {
    gram.correlations = separable_correlations(kernel, points, points);
  } else {
    gram.correlations = gram.decays = gram.covariances;
  }
  for (Index i = 0; i < count; ++i) {
    const auto later = points.bottomRows(count - i);
    auto correlations = gram.correlations.col(i).tail(count - i).array();
    if (!kernel.is_separable) {
      const ArrayX<Real> distance = distances<Real>(kernel, later, points.row(i));
      const ArrayX<Real> falling = (-distance).exp();
      correlations = (1 + distance) * falling;
      gram.decays.col(i).tail(count - i) = Real{-1.5} * falling;
    }
    gram.covariances.col(i).tail(count - i) =
        static_cast<Real>(kernel.amplitude) *
        (linear_part<Real>(kernel, later, points.row(i)) + static_cast<Real>(kernel.signal) * correlations);
  }
  gram.covariances.diagonal().array() += static_cast<Real>(kernel.noise_variance());
  return gram;
}

template <typename Real>
MaternKernel Covariance<Real>::gradient(const Matrix& points, const Gram& gram, const Matrix& weights) const {
  const double scale = kernel.amplitude * kernel.signal;
  const double trace = weights.trace();
  MaternKernel slopes{
      .amplitude = weights.cwiseProduct(gram.covariances).sum() - trace * (kernel.noise + kernel.jitter),
      .signal = scale * (weights.cwiseProduct(gram.correlations).sum() + trace * kernel.relative_jitter),
      .noise = trace * kernel.noise};
  const Matrix weighted = weights.cwiseProduct(kernel.is_separable ? gram.correlations : gram.decays);
  for (Index j = 0; j < points.cols(); ++j) {
    const KernelAxis& axis = kernel.axes[j];
    const ArrayX<Real> coordinates = points.col(j);
    const KernelAxis lengths = kernel.is_separable ? separable_gradient(axis, coordinates, weighted)
                                                   : radial_gradient(axis, coordinates, weighted);
    slopes.axes.push_back({scale * lengths.stretch, scale * lengths.jump,
                           kernel.amplitude * weighted_line(axis, coordinates, weights)});
  }
  return slopes;
}

template struct Covariance<float>;
template struct Covariance<double>;

double weighted_covariances(const MaternKernel& kernel, std::span<const float> points,
                            std::span<const double> weights, RowView point) {
  const auto known = Eigen::MatrixXf::Map(points.data(), std::ssize(weights), std::ssize(kernel.axes));
  const Eigen::ArrayXd distance = distances<double>(kernel, known, point);
  return kernel.amplitude *
         ((linear_part<double>(kernel, known, point) + kernel.signal * (1 + distance) * (-distance).exp()) *
          Eigen::ArrayXd::Map(weights.data(), std::ssize(weights)))
             .sum();
}

}  // namespace perfcast::models
