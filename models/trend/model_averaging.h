// The laws that the runs cannot rule out along one input, with their chances (Bayesian model averaging;
// Hoeting, Madigan, Raftery and Volinsky, 1999).
//
// They are the trend with the input as a power or as an exponential, alone or times 1 + (input /
// crossover)^gap: a steeper term that takes over at the crossover, within the data or beyond it.
#pragma once

#include <vector>

#include "models/data/encoding.h"
#include "models/data/sample.h"
#include "models/trend/exponents.h"
#include "models/trend/terms.h"

namespace perfcast::models {

struct CandidateLaw {
  std::vector<Term> terms;
  MultivariateNormal posterior;  // of the coefficients and, last, the constant
  double noise = 0;              // as TrendSolution::noise
  double chance = 0;             // they add up to 1
  // How far the true crossover may lie from this one, as a deviation of the last summand's log ratio.
  double crossover_deviation = 0;
};

// The end of the finished runs' range, in one column.
struct Edge {
  size_t column = 0;
  double value = 0;
  bool upwards = true;
  double inner = 0;   // a value some way inside
  double growth = 0;  // of the trend's log seconds, from there to the edge
};

// `terms` are the trend's. The sample's times are free of what the trend's other parts explain.
std::vector<CandidateLaw> candidate_laws(const Dataset& sample, const Encoding& encoding,
                                         std::vector<Term> terms, const Edge& edge);

}  // namespace perfcast::models
