// A density estimate in the data's own units, with or without the copula transform.
#pragma once

#include <span>
#include <vector>

#include "workloads/bsp_density/axis_map.h"
#include "workloads/bsp_density/sampler.h"

namespace perfcast::workloads::bsp {

struct Density {
  std::vector<AxisScale> scales;
  std::vector<Marginal> marginals;  // with the copula
  Regions joint;
  uint64_t fingerprint = 0;  // of all its partitions

  // Where a value lies in the cube that `joint` divides.
  double unit(double value, size_t axis) const;
  // Both are finite at every finite point.
  double log_at(std::span<const double> point) const;
  // Without `joint`: with the copula, the product of the marginals.
  double log_independent_at(std::span<const double> point) const;
};

struct Fitting {
  bool copula = false;
  bool tied = false;  // whether the values of an axis may repeat
  Sampling sampling;
};

// Collective: each rank gives its own points, and all get the same density. Together they have at least one.
Density fit_density(const PointSet& points, const Fitting& fitting, RegionCounter& counter);

}  // namespace perfcast::workloads::bsp
