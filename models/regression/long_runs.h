// Runs that took longer than a model allows for, so that no limit for a like run falls below them.
#pragma once

#include <vector>

#include "models/data/domain.h"
#include "models/regression/regression.h"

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
};

// What the model's long runs say of a question.
struct Precedents {
  std::vector<const LongRun*> like;
  // It is a little smaller than an open-ended run, or is unlike it but lies as far beyond the finished ones.
  bool reaches_a_stopped_one = false;
};

Precedents find_precedents(const Inputs& inputs, const Regression::Parts& parts);

// `unforeseen` marks the examples that were cut short later than the finished ones alone would allow.
LongRuns find_long_runs(const std::vector<Example>& examples, const std::vector<bool>& unforeseen,
                        const Regression::Parts& parts);

// For a run that the model has not learnt from.
void add_long_run(LongRun run, Regression::Parts& parts);

// The model, knowing also of runs that came after its training.
Regression with_later_runs(const Regression& regression, const std::vector<Example>& later);

}  // namespace perfcast::models
