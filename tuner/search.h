// The tuner's strategy: Bayesian optimisation, which runs the configuration with the highest expected
// improvement on the best so far (Jones, Schonlau and Welch, 1998).
#pragma once

#include "study/strategy.h"
#include "tuner/surrogate.h"

namespace perfcast::tuner {

struct SearchOptions {
  Method method = Method::blend;
  uint64_t seed = 0;
  const Prior* prior = nullptr;
  bool stop_slow = false;  // it counts only where wall time is minimised
  bool noisy = true;       // whether measuring again can give another value
};

class Search : public study::Strategy {
 public:
  // The space and the prior must outlive it.
  Search(const study::Space& space, const SearchOptions& options);

  std::optional<study::Request> ask(const study::History& history) override;

 private:
  std::optional<study::Point> opening_point(const study::History& history);
  std::optional<study::Point> favourite(const study::History& history) const;
  std::optional<study::Point> most_promising(const study::History& history);
  std::vector<study::Point> first_candidates(const study::History& history);
  std::vector<study::Point> at_random(size_t count, const study::History& history);

  const study::Space& space_;
  SearchOptions options_;
  study::Random random_;
  Surrogate surrogate_;
  std::vector<study::Point> runners_up_;  // of the last proposal, from which the next one climbs on
};

}  // namespace perfcast::tuner
