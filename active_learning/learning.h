// A whole `learn`: the plan, the loop, and the model that it leaves in a file or on the shelf.
#pragma once

#include <exception>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "active_learning/forecast_check.h"
#include "active_learning/learner.h"
#include "study/driver/open_study.h"

namespace perfcast::active_learning {

struct LearnOptions {
  Aim aim;
  study::Budget budget;             // with no limit and no target, default_runs()
  double target_error = 0;          // 0 for none
  std::optional<std::string> from;  // the source, as forecast::find_source() takes it
  std::optional<std::string> out;
  bool wall_time = false;  // learn it, and not the study's objective
  bool replace = false;    // the store's model, even if that has learnt from more runs
};

struct ErrorSoFar {
  size_t trials = 0;
  double spent_seconds = 0;
  std::optional<ErrorEstimate> estimate;
};

// Empty after a dry run.
struct Learnt {
  Learner::Ending ending = Learner::Ending::budget;
  std::vector<ErrorSoFar> curve;
  std::optional<ErrorEstimate> estimate;  // the latest, on the part aimed at
  std::optional<ForecastCheck> check;     // where the model rests on forecasts
  std::optional<models::Model> model;
  bool is_saved = false;
  // Why a model was not made or not saved. The trials are worth printing first.
  std::exception_ptr error;
  std::string warning;  // in its place, where trials succeeded and no file was asked for
};

// Runs the study's loop with that strategy. The command line shows progress meanwhile.
using RunLoop = std::function<void(Learner&, const study::Budget&)>;

// The study has been started. Throws BadInput before the first trial, and Interrupted.
Learnt learn(study::OpenStudy& study, const LearnOptions& options, const RunLoop& run_loop,
             const base::Warn& warn);

}  // namespace perfcast::active_learning
