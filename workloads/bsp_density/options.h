// The command line of bsp-density.
#pragma once

#include <optional>
#include <string>

#include "workloads/bsp_density/density.h"

namespace perfcast::workloads::bsp {

struct DensityOptions {
  std::string train;  // empty for made points
  std::string test;
  std::string columns;
  std::string out;
  uint64_t points = 0;
  size_t dimensions = 10;
  size_t components = 4;
  uint64_t test_points = 10'000;
  Fitting fitting;
  CountingHardware hardware;
  int threads = 0;
  bool json = false;
};

// Nothing if --help was asked for. Throws BadInput.
std::optional<DensityOptions> parse_options(int argc, const char* const* argv, RankPlace on_node);

}  // namespace perfcast::workloads::bsp
