// Measured series of scaling, and the questions that they can answer.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/run.h"
#include "models/scaling/curve.h"

namespace perfcast::bench {

struct Series {
  std::string name;
  std::string app;
  bool is_hpc = false;  // an HPC program's strong scaling
  std::vector<base::Run> runs;
  std::vector<models::Rung> rungs;
};

// From the folder's series.csv, with the columns series, app, scaling, ranks and time.
std::vector<Series> read_series(const std::filesystem::path& folder);

}  // namespace perfcast::bench
