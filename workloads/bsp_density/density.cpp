#include "workloads/bsp_density/density.h"

#include <array>
#include <limits>

#include "workloads/program/random.h"

namespace perfcast::workloads::bsp {
namespace {

// Collective. For each axis, minus its least value and then its greatest.
std::vector<double> extremes_of(const PointSet& points, const Ranks& ranks) {
  std::vector extremes(2 * points.axes, std::numeric_limits<double>::lowest());
  for (size_t row = 0, rows = points.size(); row < rows; ++row) {
    for (size_t axis = 0; axis < points.axes; ++axis) {
      extremes[2 * axis] = std::max(extremes[2 * axis], -points[row][axis]);
      extremes[2 * axis + 1] = std::max(extremes[2 * axis + 1], points[row][axis]);
    }
  }
  ranks.max(extremes);
  return extremes;
}

}  // namespace

double Density::unit(double value, size_t axis) const {
  const double scaled = scales[axis].unit(value);
  return marginals.empty() ? scaled : marginals[axis].cumulative(scaled);
}

double Density::log_independent_at(std::span<const double> point) const {
  double sum = 0;
  for (size_t axis = 0; axis < point.size(); ++axis) {
    sum += scales[axis].log_slope(point[axis]);
    if (!marginals.empty()) sum += marginals[axis].log_density(scales[axis].unit(point[axis]));
  }
  return sum;
}

double Density::log_at(std::span<const double> point) const {
  std::array<double, max_axes> units;
  for (size_t axis = 0; axis < point.size(); ++axis) units[axis] = unit(point[axis], axis);
  return log_independent_at(point) + joint.log_density(std::span(units).first(point.size()));
}

Density fit_density(const PointSet& points, const Fitting& fitting, RegionCounter& counter) {
  uint64_t total = points.size();
  counter.ranks().sum(std::span(&total, 1));
  const std::vector<double> extremes = extremes_of(points, counter.ranks());
  Density density;
  std::vector<Values> axes(points.axes, fitting.tied ? Values::some_tied : Values::distinct);
  for (size_t axis = 0; axis < points.axes; ++axis) {
    const AxisScale& scale = density.scales.emplace_back(-extremes[2 * axis], extremes[2 * axis + 1], total);
    if (scale.unit(-extremes[2 * axis]) == scale.unit(extremes[2 * axis + 1])) axes[axis] = Values::constant;
  }

  Sampling sampling = fitting.sampling;
  // Partitions the axes from `first` on, through the maps that the density has so far.
  const auto partition = [&](size_t first, size_t count) {
    const BitPlanes planes(
        points.size(), count,
        [&](size_t row, size_t axis) { return density.unit(points[row][first + axis], first + axis); },
        counter.team());
    counter.load(planes.tiles());
    sampling.seed = mix(sampling.seed, first);
    Regions regions = sample_regions(counter, total, std::span(axes).subspan(first, count), sampling);
    density.fingerprint = regions.fingerprint(density.fingerprint);
    return regions;
  };
  std::vector<Marginal> marginals;
  for (size_t axis = 0; fitting.copula && axis < points.axes; ++axis)
    marginals.emplace_back(partition(axis, 1));
  density.marginals = std::move(marginals);
  density.joint = partition(0, points.axes);
  return density;
}

}  // namespace perfcast::workloads::bsp
