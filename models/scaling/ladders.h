// Ladders: the runs of one problem at several counts of ranks, nodes, threads or GPUs.
#pragma once

#include <string>
#include <vector>

#include "models/data/example.h"
#include "models/scaling/curve.h"

namespace perfcast::models {

// What equal runs on a cluster are taken to differ by, in log seconds, until repeats tell.
inline constexpr double assumed_noise = 0.08;

// An input that went with the count in every run, as `nodes` goes with `ranks`, or a size in weak scaling.
struct Companion {
  std::string input;
  // Its value over count^exponent lay between `least` and `most`.
  double exponent = 1;
  double least = 0;
  double most = 0;
};

struct Ladder {
  Inputs problem;  // the other inputs that vary among the runs
  std::vector<Rung> rungs;
};

struct CountAxis {
  std::string input;
  std::vector<Companion> companions;
  std::vector<Ladder> ladders;  // of the problems that finished at minimum_counts or more
  double noise = 0;             // the deviation of a run's log time, from its repeats

  // Null where there is no positive one.
  const double* count_in(const Inputs& inputs) const;
  // The first companion that is given, and does not go with the count as it did; or null.
  const Companion* stray_in(const Inputs& inputs) const;
  // The same problem at another count. `inputs` has one.
  Inputs at_count(Inputs inputs, double count) const;
  // Null where that problem has none.
  const Ladder* ladder_of(const Inputs& inputs) const;
};

// One for each of the `counts` that every finished run has, with minimum_counts values or more, unless it is
// the companion of an earlier one.
std::vector<CountAxis> find_axes(std::vector<Example> examples, const std::vector<std::string>& counts);

}  // namespace perfcast::models
