// Made input of any size, whose true density is known: an even mixture of Gaussians, in each of which
// neighbouring axes are correlated.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "workloads/bsp_density/points.h"

namespace perfcast::workloads::bsp {

class GaussianMixture {
 public:
  GaussianMixture(size_t axes, size_t components, uint64_t seed);

  // A row is the same whichever rank or thread makes it. Rows from max_points on serve as test points.
  PointSet draw(ItemRange rows, Team& team) const;
  double log_density(std::span<const double> point) const;

 private:
  struct Component {
    std::vector<double> means;
    std::vector<double> deviations;
    double correlation = 0;  // of each axis with the one before
  };

  void draw_row(uint64_t row, std::span<double> point) const;

  size_t axes_;
  uint64_t seed_;
  std::vector<Component> components_;
};

}  // namespace perfcast::workloads::bsp
