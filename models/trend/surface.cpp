// The kernel is a Matern 3/2 with a length for each axis, plus a plane. Its settings maximise their
// posterior.
#include "models/trend/surface.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>

#include "models/trend/solver.h"

namespace perfcast::models {
namespace {

using Eigen::ArrayXd;
using Eigen::ArrayXf;
using Eigen::ArrayXXf;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// Both costs are cubic. The settings are few, so fewer runs find them; trees use the runs beyond either.
constexpr size_t most_points = 2000;
constexpr size_t most_tuning_points = 300;
// Past this many numbers, loading a model would take more than a few milliseconds.
constexpr size_t most_coordinates = 40000;

// The settings are logarithms: of the signal's and the noise's variance, as shares of the errors' own, then
// of the stretches, then of the jumps. Their priors favour a smooth surface, and are wide.
constexpr double prior_log_signal = 0;
constexpr double prior_log_noise = -3;
constexpr double prior_log_stretch = -2;
constexpr double prior_log_jump = -4;
constexpr double prior_variance = 4;
constexpr double least_noise = 1e-5;  // a share of the signal; keeps the kernel positive definite
constexpr int tuning_steps = 20;
constexpr double first_step = 0.5;

// The deviance that a surface must save: in noise alone, one this good is found about once in a thousand.
constexpr double least_saving = 12;
constexpr float same_coordinate = 1e-5F;
constexpr double least_deviation = 1e-3;  // of log seconds; smaller errors are not worth a surface

struct Settings {
  double signal = 0;
  double noise = 0;
  ArrayXd stretches;
  ArrayXd jumps;

  explicit Settings(const ArrayXd& logs)
      : signal(std::exp(logs[0])),
        noise(std::exp(logs[1]) + least_noise * signal),
        stretches(logs.segment(2, logs.size() / 2 - 1).exp()),
        jumps(logs.tail(logs.size() / 2 - 1).exp()) {}
};

using Points = Eigen::Ref<const ArrayXXf>;

// From one place to each point: the Matern part, its slope in the squared distance, and the plane.
struct Likeness {
  ArrayXd curved;
  ArrayXd slope;
  ArrayXd plane;

  Likeness(const Points& points, const ArrayXf& place, const double* stretches, const double* jumps) {
    ArrayXd squares = ArrayXd::Zero(points.rows());
    plane.setOnes(points.rows());
    for (Index axis = 0; axis < points.cols(); ++axis) {
      const float* coordinates = points.col(axis).data();
      const double stretch = stretches[axis], jump = jumps[axis], own = place[axis];
#pragma omp simd
      for (Index point = 0; point < points.rows(); ++point) {
        const double gap = coordinates[point] - own;
        squares[point] += stretch * gap * gap + jump * differs(gap);
        plane[point] += coordinates[point] * own;
      }
    }
    const ArrayXd distances = (3 * squares).sqrt();
    slope = (-distances).exp();
    curved = (1 + distances) * slope;
    slope *= -1.5;
  }

  // 1 or 0, but for a ramp too narrow to matter, which spares a branch.
  static double differs(double gap) { return std::min(std::abs(gap) * (1 / same_coordinate), 1.0); }
};

ArrayXf place_of(const std::vector<Factor>& axes, RowView row) {
  ArrayXf place(axes.size());
  for (Index axis = 0; axis < place.size(); ++axis) place[axis] = static_cast<float>(axes[axis].value(row));
  return place;
}

// The lower triangle of the covariance of the points' targets, and of its slopes if they are wanted.
MatrixXd covariance_of(const Points& points, const Settings& settings, MatrixXd* slopes = nullptr) {
  const Index count = points.rows();
  MatrixXd covariance = MatrixXd::Zero(count, count);
  for (Index point = 0; point < count; ++point) {
    const Likeness likeness(points.bottomRows(count - point), points.row(point), settings.stretches.data(),
                            settings.jumps.data());
    covariance.col(point).tail(count - point) = settings.signal * (likeness.curved + likeness.plane);
    if (slopes != nullptr) slopes->col(point).tail(count - point) = settings.signal * likeness.slope;
  }
  covariance.diagonal().array() += settings.noise;
  return covariance;
}

struct Evidence {
  double deviance = 0;
  ArrayXd gradient;  // in the settings' logarithms
};

Evidence evidence_of(const Points& points, const VectorXd& targets, const Settings& settings) {
  const Index count = points.rows();
  const Index axes = points.cols();
  MatrixXd slopes(count, count);
  const Eigen::LLT<MatrixXd> factors(covariance_of(points, settings, &slopes));
  const VectorXd weights = factors.solve(targets);
  MatrixXd surprise = factors.solve(MatrixXd::Identity(count, count));
  surprise.noalias() -= weights * weights.transpose();

  const double squares = weights.dot(targets);
  Evidence evidence{squares + 2 * factors.matrixLLT().diagonal().array().log().sum(),
                    ArrayXd::Zero(2 + 2 * axes)};
  evidence.gradient[1] = settings.noise * surprise.trace();
  evidence.gradient[0] = static_cast<double>(count) - squares - evidence.gradient[1];
  for (Index a = 0; a < count; ++a) {
    for (Index axis = 0; axis < axes; ++axis) {
      double stretch = 0, jump = 0;
#pragma omp simd reduction(+ : stretch, jump)
      for (Index b = a + 1; b < count; ++b) {
        const double gap = points(b, axis) - points(a, axis);
        const double pull = 2 * surprise(b, a) * slopes(b, a);
        stretch += pull * gap * gap;
        jump += pull * Likeness::differs(gap);
      }
      evidence.gradient[2 + axis] += stretch * settings.stretches[axis];
      evidence.gradient[2 + axes + axis] += jump * settings.jumps[axis];
    }
  }
  return evidence;
}

struct Tuned {
  Settings settings;
  double saving = 0;  // of deviance, against noise alone
};

// Resilient propagation: each setting has a step of its own, which grows until its gradient changes sign.
Tuned tune(const Points& points, const VectorXd& targets) {
  ArrayXd prior(2 + 2 * points.cols());
  prior << prior_log_signal, prior_log_noise, ArrayXd::Constant(points.cols(), prior_log_stretch),
      ArrayXd::Constant(points.cols(), prior_log_jump);
  ArrayXd logs = prior;
  ArrayXd steps = ArrayXd::Constant(prior.size(), first_step);
  ArrayXd last_signs = ArrayXd::Zero(prior.size());
  const auto count = static_cast<double>(targets.size());
  const double of_noise = count * (1 + std::log(targets.squaredNorm() / count));
  Tuned best{Settings(logs), -INFINITY};
  for (int step = 0; step < tuning_steps; ++step) {
    const Settings settings(logs);
    const Evidence evidence = evidence_of(points, targets, settings);
    const double saving = of_noise - evidence.deviance - (logs - prior).square().sum() / prior_variance;
    if (saving > best.saving) best = {settings, saving};
    const ArrayXd signs = (evidence.gradient + 2 * (logs - prior) / prior_variance).sign();
    steps = (signs * last_signs < 0).select(steps / 2, (steps * 1.2).min(1));
    logs -= signs * steps;
    last_signs = signs;
  }
  return best;
}

ArrayXXf points_of(const Sample& sample, const std::vector<Factor>& axes) {
  ArrayXXf points(sample.size(), axes.size());
  for (Index point = 0; point < points.rows(); ++point) points.row(point) = place_of(axes, sample[point].row);
  return points;
}

VectorXd targets_of(const Sample& sample) {
  VectorXd targets(sample.size());
  for (Index point = 0; point < targets.size(); ++point) targets[point] = sample[point].log_seconds;
  return targets;
}

std::vector<double> plain_values(const ArrayXd& values) { return {values.begin(), values.end()}; }

Surface surface_through(const Sample& sample, const std::vector<Factor>& axes, const Settings& settings) {
  const ArrayXXf points = points_of(sample, axes);
  return {.axes = axes,
          .stretches = plain_values(settings.stretches),
          .jumps = plain_values(settings.jumps),
          .points = {points.data(), points.data() + points.size()},
          .weights = plain_values(settings.signal *
                                  covariance_of(points, settings).llt().solve(targets_of(sample)))};
}

}  // namespace

double Surface::value(RowView row) const {
  if (weights.empty()) return 0;
  const Likeness likeness(ArrayXXf::Map(points.data(), std::ssize(weights), std::ssize(axes)),
                          place_of(axes, row), stretches.data(), jumps.data());
  return ((likeness.curved + likeness.plane) * ArrayXd::Map(weights.data(), std::ssize(weights))).sum();
}

Surface fit_surface(const Sample& errors, const Encoding& encoding, bool is_bent) {
  std::vector<Factor> axes;
  axes.reserve(encoding.columns.size());
  for (size_t column = 0; column < encoding.columns.size(); ++column)
    axes.push_back(bounded_factor(column, encoding));
  if (axes.empty()) return {};
  Sample finished;
  Sample timeouts;
  for (const Observation& run :
       std::span(errors).first(std::min({errors.size(), most_points, most_coordinates / axes.size()}))) {
    (run.lower_bound ? timeouts : finished).push_back(run);
  }
  if (finished.empty()) return {};
  const Sample tuning(finished.begin(),
                      finished.begin() + std::min<ptrdiff_t>(std::ssize(finished), most_tuning_points));
  const VectorXd targets = targets_of(tuning);
  const double deviation = targets.norm() / std::sqrt(tuning.size());
  if (deviation < least_deviation) return {};
  const auto [settings, saving] = tune(points_of(tuning, axes), targets / deviation);
  if (!is_bent && saving < least_saving) return {};

  // A time-out joins only where the surface would pass below it, and then with a time beyond its bound.
  const Surface surface = surface_through(finished, axes, settings);
  const double noise = deviation * std::sqrt(settings.noise);
  Sample all = finished;
  for (const Observation& run : timeouts) {
    const double expected = surface.value(run.row);
    if (run.log_seconds > expected)
      all.push_back({run.row, expected + noise * mean_above((run.log_seconds - expected) / noise)});
  }
  return all.size() == finished.size() ? surface : surface_through(all, axes, settings);
}

}  // namespace perfcast::models
