// What a Regression that was fitted with a source holds in place of a trend and trees.
#pragma once

#include <optional>
#include <vector>

#include "models/bridge/bridge.h"
#include "models/data/encoding.h"
#include "models/regression/regression.h"

namespace perfcast::models {

struct Transfer {
  Regression source;
  Encoding encoding;  // of the new runs' inputs, over their values and the source's
  // The runs that the bridge passes through.
  std::vector<Question> runs;
  std::vector<double> log_seconds;
  Bridge bridge;
  double usual_variance = 1;  // of its guesses for held-out runs
  // A model of the new runs alone, and its share in the log seconds.
  std::optional<Regression> own;
  double own_weight = 0;

  // The question without the inputs that the encoding lacks.
  Question restricted(const Question& question) const;
  std::vector<BridgePoint> places_of(const std::vector<Question>& questions) const;
  // What the own model adds to the bridge's guesses.
  std::vector<double> own_corrections(const std::vector<Question>& questions,
                                      std::vector<Guess> guesses) const;
};

// Of the log seconds of a bridge and an own model.
double blend(const Guess& guess, double own, double own_weight);

// What the source knows of the encoding's inputs. `places` are those of the new runs.
BridgeLayout lay_out(const Transfer& transfer, const std::vector<BridgePoint>& places);

}  // namespace perfcast::models
