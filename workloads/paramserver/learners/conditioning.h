// Makes gradient descent on a linear model indifferent to its features' units, offsets and frequencies:
// it centres the common features, and bounds the curvature along each.
#pragma once

#include "workloads/paramserver/learners/keys.h"

namespace perfcast::workloads::paramserver {

// This rank's training rows, batch by batch, with slots for features.
struct BatchedRows {
  std::vector<double> labels;
  std::vector<size_t> starts{0};
  std::vector<Index> slots;
  std::vector<double> values;
  std::vector<size_t> batch_starts;
};

struct Centre {
  uint64_t id;
  double mean;
  Index slot = 0;
};

// Collective: the features that are common enough to centre, the same on all ranks. Centring makes a feature
// dense, so every worker needs a slot for each.
std::vector<Centre> find_centres(const Keys& keys, const BatchedRows& rows, uint64_t total_rows);

// What limits the step along one feature, per unit of the loss's second derivative.
struct Curvature {
  double shared = 0;  // from the rows of all batches
  double noise = 0;   // from the few rows that happen to be in one
  double rows = 0;    // that have the feature
};

struct Conditioning {
  std::vector<Curvature> features;  // by slot
  Curvature intercept;
};

// Collective.
Conditioning measure_conditioning(const Keys& keys, const BatchedRows& rows,
                                  const std::vector<Centre>& centres, uint64_t total_rows);

}  // namespace perfcast::workloads::paramserver
