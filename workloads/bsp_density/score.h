// The posterior score of a partition, and the weight of a cut (Lu, Jiang and Wong, JASA 2013).
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

namespace perfcast::workloads::bsp {

// The Dirichlet prior's count in each box, and the prior's log penalty for one more box.
constexpr double prior_count = 0.5;
constexpr double box_penalty = 1;

// What one box adds to the log score. After so many halvings its volume is 2^-cuts.
inline double box_fit(double points, double cuts) {
  return std::lgamma(points + prior_count) + points * cuts * std::numbers::ln2;
}

// The log score, from the sum of box_fit over the boxes.
inline double log_score(double fit, double points, double boxes) {
  return fit - box_penalty * boxes - std::lgamma(points + boxes * prior_count) +
         std::lgamma(boxes * prior_count) - boxes * std::lgamma(prior_count);
}

// What halving a box adds to that sum. It is the log of the cut's weight.
inline double cut_gain(double lower, double upper) {
  return box_fit(lower, 1) + box_fit(upper, 1) - box_fit(lower + upper, 0);
}

}  // namespace perfcast::workloads::bsp
