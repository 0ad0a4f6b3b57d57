// The covariance function of a Gaussian process: a Matérn 3/2 kernel with a length for each axis (automatic
// relevance determination), plus a linear one. See Rasmussen and Williams (2006), chapter 4.
#pragma once

#include <cmath>
#include <vector>

namespace perfcast::models {

// The correlation of two points at this squared distance. covariance.cpp has its form for whole columns.
inline double matern(double square) {
  const double distance = std::sqrt(3 * square);
  return (1 + distance) * std::exp(-distance);
}

// A hyperparameter that is 0 is absent, and is never fitted.
struct KernelAxis {
  // What the axis adds to a squared distance: for each squared unit, and for any difference at all. The
  // second lets a number be a code, or have lucky values such as powers of two.
  double stretch = 0;
  double jump = 0;
  double slope = 0;  // the variance of a straight line's slope
  // Any two words are one unit apart, and `slope` is the variance of each one's own effect.
  bool is_word = false;
};

// The covariance is amplitude * (level + the axes' lines + signal * correlation). These are all variances.
struct MaternKernel {
  std::vector<KernelAxis> axes;
  // The correlation is then a product over the axes of (1 + r) exp(-r), for r = stretch * |gap|, and of
  // exp(-jump) where there is a gap.
  bool is_separable = false;
  double amplitude = 1;
  double level = 1;
  double signal = 1;
  double noise = 0.01;
  // Further noise keeps the covariance positive definite: a share of the Matérn part, and a fixed amount.
  double relative_jitter = 0;
  double jitter = 0;

  double noise_variance() const { return noise + jitter + relative_jitter * amplitude * signal; }
};

}  // namespace perfcast::models
