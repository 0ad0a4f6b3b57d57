// Maps one axis from the data's units onto the range from 0 to 1. Each map is the distribution function of a
// density on the whole line, so a density on the unit cube, times the maps' slopes, integrates to 1.
#pragma once

#include <cstdint>
#include <vector>

#include "workloads/bsp_density/regions.h"

namespace perfcast::workloads::bsp {

// Linear over the training range. Each side beyond it gets about the chance that a new point falls there,
// 1 / (N + 2), in a tail that starts at the same height and falls as the inverse square of the distance.
class AxisScale {
 public:
  // A range of one value becomes one of width 1 around it, which adds nothing to a log density.
  AxisScale(double least, double most, uint64_t points);

  double unit(double value) const;
  double log_slope(double value) const;

 private:
  // In halves of the data's units, in which no difference of finite values overflows.
  double half_beyond(double value) const;

  double half_least_;
  double half_most_;
  double half_tail_width_;
  double tail_;
  double log_slope_;
};

// The distribution function of a partition of one axis, for the copula.
class Marginal {
 public:
  explicit Marginal(const Regions& regions);

  size_t size() const { return starts_.size(); }
  double cumulative(double unit) const;
  double log_density(double unit) const;

 private:
  size_t region_at(double unit) const;

  // Of each region, in order.
  std::vector<double> starts_;
  std::vector<double> below_;  // the probability
  std::vector<double> densities_;
};

}  // namespace perfcast::workloads::bsp
