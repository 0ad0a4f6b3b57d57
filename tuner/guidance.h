// How far a study's own trials bear out its prior.
#pragma once

#include <span>

#include "study/history.h"
#include "tuner/prior.h"

namespace perfcast::tuner {

// The purpose of a trial that the prior chose alone.
inline constexpr const char* prior_purpose = "source";

// The order among a prior's very best configurations seldom holds on another machine, so they share one
// score.
double trusted_score(double score);

// How much of a prior's score carries over to a trial's standing. It starts high and follows the evidence,
// to below 0 where the prior has the order backwards.
double weight_earned(std::span<const double> scores, std::span<const double> standings);

struct Guidance {
  double agreement = 0;  // the rank correlation of its scores with the standings
  double weight = 0;
  const study::Trial* best_pick = nullptr;  // of those that it chose alone; null if none may win
  bool helped = false;
};

// Nothing before there are a few trials.
std::optional<Guidance> guidance_of(const Prior& prior, const study::History& history);

}  // namespace perfcast::tuner
