// Runs that took longer than a model allows for, so that no limit for a like run falls below them.
#pragma once

#include <vector>

#include "models/domain.h"
#include "models/regression.h"

namespace perfcast::models {

struct LongRun {
  Inputs inputs;
  double seconds = 0;  // without those that a probe measured
  bool was_cut_short = false;
  // No larger run has finished sooner, so the larger ones count as like it.
  bool holds_for_larger = false;
  // It was cut short and nothing like it has finished, so nobody knows how long it needs.
  bool is_open_ended = false;
};

struct LongRuns {
  std::vector<LongRun> runs;
  // For each of the model's domains, the time's mean exponent over its range.
  std::vector<double> exponents;

  // Those that the question is like.
  std::vector<const LongRun*> like(const Inputs& inputs, const std::vector<Domain>& domains) const;
};

// `unforeseen` marks the examples that were cut short later than the finished ones alone would allow.
LongRuns find_long_runs(const std::vector<Example>& examples, const std::vector<bool>& unforeseen,
                        const Regression::Parts& parts);

// The model, knowing also of runs that came after its training.
Regression with_later_runs(const Regression& regression, const std::vector<Example>& later);

}  // namespace perfcast::models
