// All that a fitted Regression holds, shared by its training, predicting and storing.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "models/data/encoding.h"
#include "models/regression/calibration.h"
#include "models/regression/conditions.h"
#include "models/regression/counts.h"
#include "models/regression/excess.h"
#include "models/regression/long_runs.h"
#include "models/regression/regression.h"
#include "models/regression/transferred.h"
#include "models/regression/word_reach.h"
#include "models/trees/trees.h"
#include "models/trend/trend.h"

namespace perfcast::models {

struct Regression::Parts {
  Encoding encoding;
  Trend trend;
  std::optional<Trees> trees;
  double tree_weight = 0;
  Calibration calibration;
  // The range of the trend's log seconds over the examples.
  double shortest = 0;
  double longest = 0;
  double error = 0;
  size_t examples = 0;
  std::vector<Driver> drivers;
  // The values that finished runs had, and what may happen beyond them. Only a model of parameters has them,
  // from format 3 on: a probe measures the pace at the job's own size.
  std::vector<Domain> grounds;
  std::vector<Excess> excess;
  std::vector<WordReach> word_reaches;
  std::vector<Condition> conditions;
  LongRuns long_runs;
  CountCurves scaling;                       // from format 4 on
  std::optional<double> forecast_deviation;  // as forecasts.h says; only in format 5
  std::optional<Help> help;
  std::vector<std::optional<double>> held_out;  // as held_out_errors() gives them; not stored
  // Where it is set, it stands for the trend and the trees, and the encoding has only domains.
  std::shared_ptr<const Transfer> transfer;
};

// What a model says of the part of a run that it models.
struct Reading {
  double log_seconds = 0;
  double bends = 0;     // the part of them that is no power law
  double start_up = 0;  // the share of the seconds that does not grow with the work
  Uncertainty uncertainty;
  std::vector<std::string> outside;
  bool extrapolating = false;
};

// A word where the model knows only numbers counts as absent.
std::vector<Reading> read(const Regression::Parts& parts, const std::vector<Question>& questions);

}  // namespace perfcast::models
