// How far it pays to raise a count of ranks, nodes, threads or GPUs.
#pragma once

#include <map>

namespace perfcast::models {

// A doubling pays if it saves this share of the time. Below it, the cost rises by more than 60%.
inline constexpr double paying_saving = 0.2;

struct Paying {
  double up_to = 0;
  double further_saving = 0;  // the share of the time that the best larger count would still save
};

// There is at least one count.
Paying find_paying(const std::map<double, double>& seconds_by_count);

}  // namespace perfcast::models
