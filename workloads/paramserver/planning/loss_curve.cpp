#include "workloads/paramserver/planning/loss_curve.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

namespace perfcast::workloads::paramserver {
namespace {

constexpr double no_fit = std::numeric_limits<double>::infinity();
// The fit takes the later half of the pilot, since the start says little of the tail, and this many gains or
// more.
constexpr size_t least_fitted_gains = 4;
constexpr std::array powers{0.5, 1.0, 1.5, 2.0, 3.0};
// For each iteration of the pilot. A slower decay passes for a power, and a faster one is over at once.
constexpr std::array decays{0.2, 0.27, 0.37, 0.5, 0.67, 0.9, 1.2, 1.65, 2.2, 3.0};
constexpr int sensitivity_steps = 20;

// Gauss and Jordan, on a positive definite system with its right side as the last column.
void solve_in_place(std::array<std::array<double, 4>, 3>& system) {
  for (size_t pivot = 0; pivot < system.size(); ++pivot) {
    const double scale = system[pivot][pivot];
    for (double& entry : system[pivot]) entry /= scale;
    for (size_t row = 0; row < system.size(); ++row) {
      const double factor = row == pivot ? 0 : system[row][pivot];
      for (size_t i = 0; i < system[row].size(); ++i) system[row][i] -= factor * system[pivot][i];
    }
  }
}

double dot(const std::array<double, 3>& a, const std::array<double, 3>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

}  // namespace

LossCurve::Parts LossCurve::Shape::parts(Point point) const {
  return {std::exp(-decay * point.effort), std::pow(point.effort, -power), point.step};
}

LossCurve::LossCurve(PilotLosses pilot) : pilot_(std::move(pilot)) {
  uint64_t iteration = 0;
  while (iteration < pilot_.start.iterations) advance(start_effort_, iteration++, 1);
  for (double effort = start_effort_; points_.size() < pilot_.losses.size();) {
    points_.push_back(advance(effort, iteration++, 1));
  }
  fit_shape();
  if (!pilot_.cautious_losses.empty()) fit_sensitivity();
}

Stride LossCurve::stride_in(uint64_t iteration, int ranks, double staleness) const {
  return stride_at(pilot_.schedule, iteration * pilot_.batches + pilot_.batches / 2, ranks, staleness);
}

// The unit is the step size of the pilot's first iteration.
LossCurve::Point LossCurve::advance(double& effort, uint64_t iteration, double caution) const {
  const double step = stride_in(iteration, 1, 0).rate / stride_in(pilot_.start.iterations, 1, 0).rate /
                      (1 + sensitivity_ * (caution - 1));
  effort += step;
  return {effort - step / 2, step};
}

// Within the pilot's efforts the curve is the measured one, apart from the noise.
double LossCurve::loss_at(Point point) const {
  const auto without_noise = [&](size_t i) { return pilot_.losses[i] - shape_.weights[2] * points_[i].step; };
  const size_t next = std::ranges::lower_bound(points_, point.effort, {}, &Point::effort) - points_.begin();
  if (next == points_.size()) {
    return pilot_.losses.back() + dot(shape_.weights, shape_.parts(point)) -
           dot(shape_.weights, shape_.parts(points_.back()));
  }
  const size_t upper = std::max<size_t>(next, 1);
  const double along =
      (point.effort - points_[upper - 1].effort) / (points_[upper].effort - points_[upper - 1].effort);
  return std::lerp(without_noise(upper - 1), without_noise(upper), along) + shape_.weights[2] * point.step;
}

// Least squares on the relative error of each iteration's gain, which leaves the unknown final loss out.
// `used_parts` has a bit for each part. Gives the summed error, or no_fit if a weight is negative.
double LossCurve::fit_weights(Shape& shape, unsigned used_parts) const {
  const size_t size = points_.size();
  std::vector<Parts> rows;
  for (size_t i = size - std::max(least_fitted_gains, size / 2); i < size; ++i) {
    const double gain = pilot_.losses[i - 1] - pilot_.losses[i];
    if (gain <= 0) continue;
    const Parts before = shape.parts(points_[i - 1]);
    Parts& row = rows.emplace_back(shape.parts(points_[i]));
    for (size_t part = 0; part < row.size(); ++part)
      row[part] = (used_parts >> part & 1) * (before[part] - row[part]) / gain;
  }
  std::array<std::array<double, 4>, 3> system{};
  for (size_t part = 0; part < system.size(); ++part) {
    if (!(used_parts >> part & 1)) system[part][part] = 1;
    for (const Parts& row : rows) {
      for (size_t other = 0; other < row.size(); ++other) system[part][other] += row[part] * row[other];
      system[part].back() += row[part];
    }
  }
  solve_in_place(system);
  for (size_t part = 0; part < system.size(); ++part) shape.weights[part] = system[part].back();
  if (!std::ranges::all_of(shape.weights, [](double weight) { return std::isfinite(weight) && weight >= 0; }))
    return no_fit;
  double error = 0;
  for (const Parts& row : rows) error += std::pow(dot(row, shape.weights) - 1, 2);
  return error;
}

// If nothing fits, the loss has stopped falling, and the curve stays flat.
void LossCurve::fit_shape() {
  double least_error = no_fit;
  for (const double decay : decays) {
    for (const double power : powers) {
      for (unsigned used_parts = 1; used_parts < 8; ++used_parts) {
        Shape shape{decay, power};
        const double error = fit_weights(shape, used_parts);
        if (error >= least_error) continue;
        least_error = error;
        shape_ = shape;
      }
    }
  }
}

void LossCurve::fit_sensitivity() {
  std::pair<double, double> best{no_fit, 1};
  for (int step = 0; step <= sensitivity_steps; ++step) {
    sensitivity_ = static_cast<double>(step) / sensitivity_steps;
    double error = 0;
    double effort = start_effort_;
    for (size_t i = 0; i < pilot_.cautious_losses.size(); ++i) {
      const Point point = advance(effort, pilot_.start.iterations + i, probed_caution);
      if (2 * i >= pilot_.cautious_losses.size())
        error += std::pow(loss_at(point) - pilot_.cautious_losses[i], 2);
    }
    best = std::min(best, {error, sensitivity_});
  }
  sensitivity_ = best.second;
}

TrainingProgress LossCurve::follow(int ranks, double staleness) const {
  const TrainingSchedule& schedule = pilot_.schedule;
  TrainingProgress progress = pilot_.start;
  if (schedule.tolerance == 0 && schedule.target_loss == 0) return {schedule.max_iterations};
  double effort = start_effort_;
  while (progress.iterations < schedule.max_iterations && !converged(schedule, progress)) {
    const double caution = stride_in(progress.iterations, ranks, staleness).caution /
                           stride_in(progress.iterations, pilot_.ranks, 0).caution;
    progress.add(loss_at(advance(effort, progress.iterations, caution)));
  }
  return progress;
}

}  // namespace perfcast::workloads::paramserver
