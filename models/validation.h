// Validation: fits a regression, and judges it on runs that it has not seen, with a learning curve. The work
// is bounded, however many the runs are.
#pragma once

#include <optional>
#include <vector>

#include "models/regression/regression.h"

namespace perfcast::models {

inline constexpr double judged_confidence = 0.9;

// The prediction of a run that finished.
struct Judged {
  size_t example = 0;
  double measured = 0;
  double predicted = 0;
  double low = 0;
  double high = 0;

  bool is_inside() const { return measured >= low && measured <= high; }
};

// Of models that were fitted to so many runs.
struct CurveStep {
  size_t runs = 0;
  std::vector<double> errors;  // one for each random choice of the runs
};

struct Validation {
  Regression regression;
  // Whether `cases` took no part in the fit. If not, they are cross-validated.
  bool held_back = false;
  std::vector<Judged> cases;     // at least one
  std::vector<CurveStep> curve;  // with fewer runs than the regression's
};

struct ValidationOptions {
  FitOptions fit;
  bool with_curve = true;
};

// By held-out examples where they are many, and else by cross-validation. None where too few have finished,
// or no input varies.
std::optional<Validation> validate(const std::vector<Example>& examples, const ValidationOptions& options);

// Of the chosen examples. Leaves out time-outs, and those that the regression cannot read.
std::vector<Judged> judge(const Regression& regression, const std::vector<Example>& examples,
                          const std::vector<size_t>& chosen);

double mean_error(const std::vector<Judged>& cases);

}  // namespace perfcast::models
