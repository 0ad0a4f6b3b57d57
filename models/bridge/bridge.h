// A bridge from a source's log times to a new machine's: a Gaussian process around the source's prediction,
// as in the autoregressive model of Kennedy and O'Hagan (2000). A few runs cannot settle its hyperparameters,
// so it averages over draws from their posterior, by Metropolis's algorithm.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "models/data/sample.h"

namespace perfcast::models {

// A run as a bridge sees it.
struct BridgePoint {
  FeatureRow row;
  // What the source says of it.
  double source = 0;    // log seconds
  double bends = 0;     // the part of them that is no power law
  double start_up = 0;  // the share of the seconds that does not grow with the work
};

// An input, and what the source knows of it.
struct BridgeAxis {
  size_t first = 0;  // its columns in a row
  size_t last = 0;
  double reach = 0;  // of its first column if that is a number, else 0
  bool is_new = false;
  double share = 0;  // as Driver::share
  // As in Surface; 0 where the source has none.
  double stretch = 0;
  double jump = 0;
};

// What is known before the new runs.
struct BridgeLayout {
  std::vector<BridgeAxis> axes;
  double centre = 0;  // of the source's log seconds
  double spread = 1;  // their deviation
  double error = 0;   // the deviation of the source's errors on its own machine
};

struct Draw {
  std::vector<double> settings;  // in deviations from their prior means
  bool uses_source = true;
  double slope = 1;  // the prior mean of the slope in the source's log seconds
  double weight = 0;
};

struct Guess {
  double log_seconds = 0;
  double variance = 0;
};

class Bridge {
 public:
  Bridge() = default;
  Bridge(BridgeLayout layout, std::vector<BridgePoint> places, const std::vector<double>& log_seconds,
         std::vector<Draw> draws);

  std::vector<Guess> predict(const std::vector<BridgePoint>& places) const;
  const BridgeLayout& layout() const;
  const std::vector<Draw>& draws() const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

struct BridgeFit {
  std::vector<Draw> draws;
  std::vector<Guess> held_out;  // of each run, by the runs of other groups
  double source_weight = 0;     // of the draws that use the source
};

// There are at least two runs, in random order. Runs with equal `groups` are repeats, and are adjacent.
BridgeFit fit_bridge(const BridgeLayout& layout, const std::vector<BridgePoint>& places,
                     const std::vector<double>& log_seconds, const std::vector<size_t>& groups,
                     uint64_t seed);

}  // namespace perfcast::models
