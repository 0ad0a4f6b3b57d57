// A regression's counts of ranks, nodes, threads or GPUs. No law that fits the runs foresees that more of
// them may be slower, so beyond the trained counts the scaling curve answers. With few runs it is the whole
// model.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/regression/regression.h"
#include "models/scaling/ladders.h"

namespace perfcast::models {

struct CountCurves {
  std::vector<CountAxis> axes;
  ScalingPrior prior;     // stored, so that a later prior changes no model's answers
  bool is_whole = false;  // its one ladder stands for the trend and the trees
};

// `counts` name the inputs that are such counts, the most telling first.
// Whether the finished examples are one problem, at minimum_counts values or more of one of them.
bool form_a_ladder(const std::vector<Example>& examples, const std::vector<std::string>& counts);
// For examples that do, however few.
Regression fit_ladder(const std::vector<Example>& examples, const std::vector<std::string>& counts);
// For a regression that was fitted to these examples.
Regression with_scaling(const Regression& regression, const std::vector<Example>& examples,
                        const std::vector<std::string>& counts);

// To judge a prior that was fitted to other programs.
Regression with_prior(const Regression& regression, const ScalingPrior& prior);

// The inputs that the curve answers for.
std::vector<std::string> scaled_inputs(const Regression& regression);

// From the trained edge of a count to a question beyond it.
struct CountStep {
  const CountAxis* axis = nullptr;
  double edge = 0;
  double asked = 0;
  Extrapolated growth;
};

struct SteppedBack {
  Question near;  // with each count amid the trained ones
  std::vector<CountStep> steps;
  // That very question was run, which tells more than a law through all runs.
  std::optional<Rung> measured;
};

SteppedBack step_back(const Regression::Parts& parts, const Question& question);

}  // namespace perfcast::models
