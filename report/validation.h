// Fits models to an app's runs, and judges each on runs that it has not seen. The work is bounded, however
// many the runs are.
#pragma once

#include <optional>
#include <vector>

#include "report/app.h"

namespace perfcast::report {

inline constexpr double drawn_confidence = 0.9;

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
  models::Regression regression;
  // Whether `cases` took no part in the fit. If not, they are cross-validated.
  bool held_back = false;
  std::vector<Judged> cases;     // at least one
  std::vector<CurveStep> curve;  // with fewer runs than the regression's
};

struct Validations {
  std::optional<Validation> by_parameters;
  std::optional<Validation> by_probe;
  std::optional<Validation> by_source;  // as by probe, without its symptoms; it has no curve
};

// A part is absent where too few runs have finished, or no input varies.
Validations validate(const App& app);

// Leaves out time-outs, and examples that the regression cannot read.
std::vector<Judged> judge(const models::Regression& regression, const Evidence& evidence,
                          const std::vector<size_t>& examples);

double mean_error(const std::vector<Judged>& cases);

}  // namespace perfcast::report
