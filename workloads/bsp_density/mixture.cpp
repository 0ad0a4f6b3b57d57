#include "workloads/bsp_density/mixture.h"

#include <array>
#include <cmath>
#include <numbers>

#include "workloads/bsp_density/weight.h"
#include "workloads/program/random.h"

namespace perfcast::workloads::bsp {
namespace {

constexpr uint64_t made_rows_per_run = 4096;

// Marsaglia's polar method.
std::array<double, 2> two_normals(SeededRandom& random) {
  for (;;) {
    const double x = 2 * random.uniform() - 1;
    const double y = 2 * random.uniform() - 1;
    const double square = x * x + y * y;
    if (square >= 1 || square == 0) continue;
    const double stretch = std::sqrt(-2 * std::log(square) / square);
    return {x * stretch, y * stretch};
  }
}

}  // namespace

GaussianMixture::GaussianMixture(size_t axes, size_t components, uint64_t seed)
    : axes_(axes), seed_(mix(seed, axes)), components_(components) {
  SeededRandom random(seed_, ~uint64_t{0});
  for (Component& component : components_) {
    component.correlation = std::lerp(-0.8, 0.8, random.uniform());
    for (size_t axis = 0; axis < axes; ++axis) {
      component.means.push_back(std::lerp(-4.0, 4.0, random.uniform()));
      component.deviations.push_back(std::lerp(0.5, 1.5, random.uniform()));
    }
  }
}

void GaussianMixture::draw_row(uint64_t row, std::span<double> point) const {
  SeededRandom random(seed_, row);
  const Component& component = components_[random.below(components_.size())];
  const double fresh = std::sqrt(1 - component.correlation * component.correlation);
  std::array<double, 2> normals{};
  double standard = 0;
  for (size_t axis = 0; axis < axes_; ++axis) {
    if (axis % 2 == 0) normals = two_normals(random);
    standard = axis == 0 ? normals[0] : component.correlation * standard + fresh * normals[axis % 2];
    point[axis] = component.means[axis] + component.deviations[axis] * standard;
  }
}

PointSet GaussianMixture::draw(ItemRange rows, Team& team) const {
  PointSet points{axes_, std::vector<double>(rows.size() * axes_)};
  team.deal(rows.size(), made_rows_per_run, [&](ItemRange run, int) {
    for (uint64_t row = run.first; row < run.end; ++row) draw_row(rows.first + row, points[row]);
  });
  return points;
}

double GaussianMixture::log_density(std::span<const double> point) const {
  Weight sum;
  for (const Component& component : components_) {
    double log = -std::log(static_cast<double>(components_.size()));
    double before = 0;
    for (size_t axis = 0; axis < axes_; ++axis) {
      const double standard = (point[axis] - component.means[axis]) / component.deviations[axis];
      const double variance = axis == 0 ? 1 : 1 - component.correlation * component.correlation;
      const double surprise = standard - component.correlation * before;
      const double spread = std::sqrt(2 * std::numbers::pi * variance) * component.deviations[axis];
      log -= surprise * surprise / (2 * variance) + std::log(spread);
      before = standard;
    }
    sum = sum + Weight::of_log(log);
  }
  return sum.log();
}

}  // namespace perfcast::workloads::bsp
