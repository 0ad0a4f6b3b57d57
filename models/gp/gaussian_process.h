// A Gaussian process for a few hundred rows: a smooth guess at each new row, and how far off it may be.
#pragma once

#include <vector>

#include "models/data/sample.h"

namespace perfcast::models {

// What one column does to the covariance of two rows. A part that is 0 is absent, and is never learnt.
struct KernelAxis {
  double order = 0;     // how fast likeness fades with their distance, by a Matérn 3/2 factor
  double identity = 0;  // the logarithm of the likeness that is lost when they differ at all
  double slope = 0;     // the variance of a straight line's slope in this column
};

// Targets should have a mean near 0 and a variance near 1.
struct Kernel {
  std::vector<KernelAxis> axes;
  double signal = 1;  // variances
  double noise = 0.01;
};

struct Posterior {
  double mean = 0;
  double deviation = 0;  // without the noise
};

// Some steps from `start` towards the likeliest kernel, given that it is within a few factors of `expected`.
Kernel learn_kernel(const std::vector<Row>& rows, const std::vector<double>& targets, const Kernel& expected,
                    const Kernel& start, int steps);

class GaussianProcess {
 public:
  // At least one row, each with a finite number for every axis. Rows beyond the last target are still being
  // measured: they leave the means as they are, and take away the doubt around them.
  GaussianProcess(std::vector<Row> rows, const std::vector<double>& targets, Kernel kernel);

  std::vector<Posterior> predict(const std::vector<Row>& rows) const;

 private:
  std::vector<Row> rows_;
  Kernel kernel_;
  std::vector<float> factor_;    // the Cholesky factor of the rows' covariance, by columns
  std::vector<float> whitened_;  // the targets, divided by it
};

}  // namespace perfcast::models
