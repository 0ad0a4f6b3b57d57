#include "workloads/bsp_density/axis_map.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace perfcast::workloads::bsp {
namespace {

// Below this a range counts as one value, as its tails' width would underflow.
constexpr double narrowest_range = 1e-290;
// Around a huge value a range must be wider than 1 for a double to tell its ends apart.
constexpr double least_relative_width = 0x1p-40;

}  // namespace

AxisScale::AxisScale(double least, double most, uint64_t points)
    : half_least_(least / 2), half_most_(most / 2), tail_(1 / (static_cast<double>(points) + 2)) {
  if (half_most_ - half_least_ < narrowest_range) {
    const double margin = std::max(0.25, std::abs(half_least_) * least_relative_width);
    half_least_ -= margin;
    half_most_ += margin;
  }
  const double half_width = half_most_ - half_least_;
  half_tail_width_ = half_width / static_cast<double>(points);
  log_slope_ = std::log1p(-2 * tail_) - std::log(half_width) - std::numbers::ln2;
}

double AxisScale::half_beyond(double value) const {
  return std::max({0.0, half_least_ - value / 2, value / 2 - half_most_});
}

double AxisScale::unit(double value) const {
  const double beyond = half_beyond(value);
  if (beyond == 0) return tail_ + (1 - 2 * tail_) * ((value / 2 - half_least_) / (half_most_ - half_least_));
  const double further_out = tail_ / (1 + beyond / half_tail_width_);
  return value / 2 < half_least_ ? further_out : 1 - further_out;
}

double AxisScale::log_slope(double value) const {
  const double beyond = half_beyond(value);
  if (beyond == 0) return log_slope_;
  return log_slope_ - 2 * (std::log(beyond / 2 + half_tail_width_ / 2) - std::log(half_tail_width_ / 2));
}

Marginal::Marginal(const Regions& regions) {
  double start = 0;
  double below = 0;
  for (const Regions::Node& node : regions.nodes) {
    if (!node.is_region()) continue;
    const double width = std::ldexp(1, -static_cast<int>(node.depth));
    starts_.push_back(start);
    below_.push_back(below);
    densities_.push_back(regions.probability(node) / width);
    start += width;
    below += regions.probability(node);
  }
}

// A binary search without branches, which random points would mispredict.
size_t Marginal::region_at(double unit) const {
  size_t first = 0;
  for (size_t count = starts_.size(); count > 1; count -= count / 2)
    first += starts_[first + count / 2] <= unit ? count / 2 : 0;
  return first;
}

double Marginal::cumulative(double unit) const {
  const size_t region = region_at(unit);
  return std::min(1.0, below_[region] + densities_[region] * (unit - starts_[region]));
}

double Marginal::log_density(double unit) const { return std::log(densities_[region_at(unit)]); }

}  // namespace perfcast::workloads::bsp
