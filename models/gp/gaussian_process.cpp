// Single precision halves the time, and the least noise keeps the covariance well enough conditioned for it.
#include "models/gp/gaussian_process.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <map>

namespace perfcast::models {
namespace {

using Eigen::ArrayXf;
using Eigen::ArrayXXf;
using Eigen::Index;
using Eigen::MatrixXf;
using Eigen::VectorXf;

constexpr double mean_variance = 1;         // of the unknown mean
constexpr double least_noise_share = 2e-3;  // as a share of the signal
// Standard deviations of a logarithm: how far the data may easily move each part from what was expected.
constexpr double axis_freedom = 1;
constexpr double signal_freedom = 0.7;
constexpr double noise_freedom = 1.5;
// Resilient propagation follows only the gradient's signs, so it needs no line search.
constexpr double first_stride = 0.3;
constexpr double longest_stride = 0.7;

MatrixXf float_matrix_of(const std::vector<Row>& rows) {
  MatrixXf matrix(rows.size(), rows.front().size());
  for (Index i = 0; i < matrix.rows(); ++i) {
    for (Index j = 0; j < matrix.cols(); ++j) matrix(i, j) = static_cast<float>(rows[i][j]);
  }
  return matrix;
}

VectorXf vector_of(const std::vector<double>& values) {
  return Eigen::Map<const Eigen::VectorXd>(values.data(), std::ssize(values)).cast<float>();
}

// Calls visit(i, work(distances)) with the distances from asked[i] to all of `known`. A parameter has few
// values as a rule, so the work is done once for each.
template <typename Work, typename Visit>
void for_each_value(const ArrayXf& known, const ArrayXf& asked, const Work& work, const Visit& visit) {
  std::map<float, ArrayXf> done;
  for (Index i = 0; i < asked.size(); ++i) {
    const auto [entry, is_new] = done.try_emplace(asked[i]);
    if (is_new) entry->second = work((known - asked[i]).abs().eval());
    visit(i, entry->second);
  }
}

ArrayXf differs(const ArrayXf& distances) { return (distances > 0).cast<float>(); }

// The part of the covariance that fades with distance: a row for each known, and a column for each asked.
ArrayXXf likeness(const MatrixXf& known, const MatrixXf& asked, const Kernel& kernel) {
  ArrayXXf product = ArrayXXf::Constant(known.rows(), asked.rows(), static_cast<float>(kernel.signal));
  for (Index j = 0; j < known.cols(); ++j) {
    const auto factor = [&axis = kernel.axes[j]](const ArrayXf& distances) -> ArrayXf {
      const ArrayXf reach = static_cast<float>(axis.order) * distances;
      return (1 + reach) * (-reach - static_cast<float>(axis.identity) * differs(distances)).exp();
    };
    for_each_value(known.col(j), asked.col(j), factor,
                   [&](Index i, const ArrayXf& factors) { product.col(i) *= factors; });
  }
  return product;
}

MatrixXf with_lines(ArrayXXf covariance, const MatrixXf& known, const MatrixXf& asked, const Kernel& kernel) {
  covariance += static_cast<float>(mean_variance);
  for (Index j = 0; j < known.cols(); ++j) {
    const auto slope = static_cast<float>(kernel.axes[j].slope);
    if (slope == 0) continue;
    for (Index i = 0; i < asked.rows(); ++i) covariance.col(i) += slope * asked(i, j) * known.col(j).array();
  }
  return covariance.matrix();
}

MatrixXf cholesky_factor(const ArrayXXf& alike, const MatrixXf& known, const Kernel& kernel) {
  MatrixXf covariance = with_lines(alike, known, known, kernel);
  covariance.diagonal().array() += static_cast<float>(kernel.noise + least_noise_share * kernel.signal);
  return covariance.llt().matrixL();
}

MatrixXf divided(const MatrixXf& factor, MatrixXf values) {
  factor.triangularView<Eigen::Lower>().solveInPlace(values);
  return values;
}

// Of the log likelihood, by the logarithm of each part. It has the kernel's own shape.
Kernel gradient_at(const Kernel& kernel, const MatrixXf& known, const VectorXf& targets) {
  const ArrayXXf alike = likeness(known, known, kernel);
  const MatrixXf root =
      divided(cholesky_factor(alike, known, kernel), MatrixXf::Identity(known.rows(), known.rows()));
  const MatrixXf inverse = root.transpose() * root;
  const VectorXf weights = inverse * targets;
  const MatrixXf pull = (weights * weights.transpose() - inverse) / 2;
  const ArrayXXf weighted = pull.array() * alike;

  Kernel gradient{std::vector<KernelAxis>(kernel.axes.size()), weighted.sum(), pull.trace() * kernel.noise};
  for (Index j = 0; j < known.cols(); ++j) {
    const KernelAxis& axis = kernel.axes[j];
    const auto add_up = [&](const auto& change) {
      double sum = 0;
      for_each_value(known.col(j), known.col(j), change,
                     [&](Index i, const ArrayXf& changes) { sum += (weighted.col(i) * changes).sum(); });
      return sum;
    };
    const auto by_order = [&](const ArrayXf& distances) -> ArrayXf {
      const ArrayXf reach = static_cast<float>(axis.order) * distances;
      return reach.square() / (1 + reach);
    };
    if (axis.order > 0) gradient.axes[j].order = -add_up(by_order);
    if (axis.identity > 0) gradient.axes[j].identity = -axis.identity * add_up(differs);
  }
  return gradient;
}

struct Climber {
  double stride = first_stride;
  double last_slope = 0;

  void climb(double& part, double likelihood_slope, double expected, double freedom) {
    if (expected == 0) return;
    const double slope = likelihood_slope - std::log(part / expected) / (freedom * freedom);
    if (slope * last_slope > 0) stride = std::min(1.2 * stride, longest_stride);
    if (slope * last_slope < 0) stride /= 2;
    part *= std::exp(std::copysign(stride, slope));
    last_slope = slope;
  }
};

}  // namespace

Kernel learn_kernel(const std::vector<Row>& rows, const std::vector<double>& targets, const Kernel& expected,
                    const Kernel& start, int steps) {
  const MatrixXf known = float_matrix_of(rows);
  Kernel kernel = start;
  std::vector<Climber> climbers(2 + 2 * kernel.axes.size());
  for (int step = 0; step < steps; ++step) {
    const Kernel gradient = gradient_at(kernel, known, vector_of(targets));
    auto climber = climbers.begin();
    (climber++)->climb(kernel.signal, gradient.signal, expected.signal, signal_freedom);
    (climber++)->climb(kernel.noise, gradient.noise, expected.noise, noise_freedom);
    for (size_t j = 0; j < kernel.axes.size(); ++j) {
      for (const auto part : {&KernelAxis::order, &KernelAxis::identity})
        (climber++)->climb(kernel.axes[j].*part, gradient.axes[j].*part, expected.axes[j].*part,
                           axis_freedom);
    }
  }
  return kernel;
}

GaussianProcess::GaussianProcess(std::vector<Row> rows, const std::vector<double>& targets, Kernel kernel)
    : rows_(std::move(rows)), kernel_(std::move(kernel)) {
  const MatrixXf known = float_matrix_of(rows_);
  const MatrixXf factor = cholesky_factor(likeness(known, known, kernel_), known, kernel_);
  factor_.assign(factor.data(), factor.data() + factor.size());
  const Index measured = std::ssize(targets);
  const MatrixXf whitened = divided(factor.topLeftCorner(measured, measured), vector_of(targets));
  whitened_.assign(whitened.data(), whitened.data() + measured);
  whitened_.resize(rows_.size());  // 0 says that a row turned out as the rows before it foretold
}

std::vector<Posterior> GaussianProcess::predict(const std::vector<Row>& rows) const {
  if (rows.empty()) return {};
  const MatrixXf known = float_matrix_of(rows_);
  const MatrixXf asked = float_matrix_of(rows);
  const MatrixXf explained = divided(Eigen::Map<const MatrixXf>(factor_.data(), known.rows(), known.rows()),
                                     with_lines(likeness(known, asked, kernel_), known, asked, kernel_));
  const Eigen::Map<const VectorXf> whitened(whitened_.data(), known.rows());
  std::vector<Posterior> beliefs;
  beliefs.reserve(rows.size());
  for (Index i = 0; i < asked.rows(); ++i) {
    double variance = kernel_.signal + mean_variance - explained.col(i).squaredNorm();
    for (Index j = 0; j < asked.cols(); ++j) variance += kernel_.axes[j].slope * asked(i, j) * asked(i, j);
    beliefs.push_back({explained.col(i).dot(whitened), std::sqrt(std::max(variance, 0.0))});
  }
  return beliefs;
}

}  // namespace perfcast::models
