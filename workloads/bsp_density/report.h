// What bsp-density prints and writes.
#pragma once

#include <cmath>
#include <string>

#include "workloads/bsp_density/options.h"
#include "workloads/program/output_file.h"

namespace perfcast::workloads::bsp {

// Means over the test points, in the data's units; not a number where there is none.
struct Likelihoods {
  double estimate = NAN;
  double marginals = NAN;  // with the copula
  double truth = NAN;      // of made test points
};

struct DensityResult {
  Density density;
  uint64_t ties_spread = 0;
  size_t test_points = 0;
  Likelihoods likelihoods;
  double seconds = 0;  // of fitting
  Effort effort;       // its tiles are those of all ranks
  size_t devices = 0;  // of all ranks
};

std::string as_json(const DensityOptions& options, const DensityResult& outcome);
std::string as_text(const DensityResult& outcome);
void write_densities(OutputFile& file, std::span<const double> log_densities);

}  // namespace perfcast::workloads::bsp
