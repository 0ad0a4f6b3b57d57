#include "models/trend/surface.h"

#include <algorithm>
#include <cmath>

#include "base/normal.h"
#include "models/gp/covariance.h"
#include "models/gp/gaussian_process.h"
#include "models/gp/hyperparameters.h"

namespace perfcast::models {
namespace {

// Both costs are cubic. The hyperparameters are few, so fewer runs find them; trees use the runs beyond
// either.
constexpr size_t most_points = 2000;
constexpr size_t most_tuning_points = 300;
// Past this many numbers, loading a model would take more than a few milliseconds.
constexpr size_t most_coordinates = 40000;
constexpr Rprop surface_ascent{.steps = 20, .first_stride = 0.6};

// The deviance that a surface must save: in noise alone, one this good is found about once in a thousand.
constexpr double least_saving = 12;
constexpr double least_deviation = 1e-3;  // of log seconds; smaller errors are not worth a surface

// For errors with a variance of 1. It favours a smooth surface, and is wide.
KernelPrior surface_prior(size_t axes) {
  return {.median = {.axes = std::vector(
                         axes, KernelAxis{.stretch = std::exp(-2), .jump = std::exp(-4), .slope = 1}),
                     .noise = std::exp(-3),
                     .relative_jitter = 1e-5},
          .amplitude = 2,
          .noise = 2,
          .lengths = 2};
}

// Rounded, as points are stored.
FeatureRow point_of(const std::vector<Factor>& axes, RowView row) {
  FeatureRow point(axes.size());
  for (size_t axis = 0; axis < axes.size(); ++axis) point[axis] = static_cast<float>(axes[axis].value(row));
  return point;
}

Surface surface_through(const std::vector<GpObservation>& runs, const std::vector<Factor>& axes,
                        const MaternKernel& kernel) {
  const Eigen::VectorXd weights = kernel.amplitude * GaussianProcess<double>(kernel, runs).weights();
  Surface surface{.axes = axes, .weights = {weights.begin(), weights.end()}};
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    surface.stretches.push_back(kernel.axes[axis].stretch);
    surface.jumps.push_back(kernel.axes[axis].jump);
    for (const GpObservation& run : runs) surface.points.push_back(static_cast<float>(run.point[axis]));
  }
  return surface;
}

}  // namespace

double Surface::value(RowView row) const {
  if (weights.empty()) return 0;
  MaternKernel kernel{std::vector<KernelAxis>(axes.size())};
  for (size_t axis = 0; axis < axes.size(); ++axis) kernel.axes[axis] = {stretches[axis], jumps[axis], 1};
  return weighted_covariances(kernel, points, weights, point_of(axes, row));
}

Surface fit_surface(const Dataset& errors, const Encoding& encoding, bool is_bent) {
  std::vector<Factor> axes;
  axes.reserve(encoding.columns.size());
  for (size_t column = 0; column < encoding.columns.size(); ++column)
    axes.push_back(bounded_factor(column, encoding));
  if (axes.empty()) return {};
  const auto used =
      std::span(errors).first(std::min({errors.size(), most_points, most_coordinates / axes.size()}));
  std::vector<GpObservation> runs;
  for (const auto& run : used) {
    if (!run.lower_bound) runs.push_back({point_of(axes, run.row), run.log_seconds});
  }
  if (runs.empty()) return {};

  std::vector tuning(runs.begin(), runs.begin() + std::min<ptrdiff_t>(std::ssize(runs), most_tuning_points));
  const auto count = static_cast<double>(tuning.size());
  double squares = 0;
  for (const GpObservation& run : tuning) squares += *run.value * *run.value;
  const double deviation = std::sqrt(squares / count);
  if (deviation < least_deviation) return {};
  for (GpObservation& run : tuning) *run.value /= deviation;
  const KernelPrior prior = surface_prior(axes.size());
  const KernelFit fit = fit_kernel<double>(tuning, prior, prior.median, surface_ascent);
  // Noise alone has a deviance of 1 for each run.
  if (!is_bent && count + 2 * fit.log_posterior < least_saving) return {};

  // A time-out joins only where the surface would pass below it, and then with a time beyond its bound.
  const Surface surface = surface_through(runs, axes, fit.best);
  const double noise = deviation * std::sqrt(fit.best.noise_variance());
  for (const auto& run : used) {
    if (!run.lower_bound) continue;
    const double expected = surface.value(run.row);
    if (run.log_seconds > expected) {
      runs.push_back({point_of(axes, run.row),
                      expected + noise * base::normal_mean_above((run.log_seconds - expected) / noise)});
    }
  }
  return runs.size() == surface.weights.size() ? surface : surface_through(runs, axes, fit.best);
}

}  // namespace perfcast::models
