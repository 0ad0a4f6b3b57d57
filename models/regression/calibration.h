// Turns held-out errors into the margins of an interval and of a time limit (conformal prediction; Vovk,
// Gammerman and Shafer, 2005).
#pragma once

#include <cstddef>
#include <vector>

namespace perfcast::models {

inline constexpr double limit_confidence = 0.99;

// Why a prediction is less sure than one amid the data.
struct Uncertainty {
  double leverage = 0;  // as Trend::leverage
  double distance = 0;  // beyond the data, in powers of e
  int unknowns = 0;     // inputs with a value that the model cannot place
};

// Margins are in log seconds.
struct Calibration {
  // In rising order, each a true log time less the predicted one, divided by error_scale().
  std::vector<double> errors;

  // Either side of a prediction.
  double margin(double confidence, const Uncertainty& uncertainty) const;
  // Above a prediction, with limit_confidence.
  double limit_margin(const Uncertainty& uncertainty) const;
  bool limit_is_backed() const;
};

// The size that an error with a deviation of 1 stays within, either way.
double tail_margin(double confidence);

// How much larger than usual an error is expected to be.
double error_scale(const Uncertainty& uncertainty);

// Needs at least one error.
Calibration calibrate(std::vector<double> errors);

}  // namespace perfcast::models
