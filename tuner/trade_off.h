// Two objectives. Several searches take turns, each after its own weighting of the two (ParEGO; Knowles,
// 2006), and all learn from every trial.
#pragma once

#include <deque>

#include "tuner/search.h"

namespace perfcast::tuner {

class TradeOffSearch : public study::Strategy {
 public:
  // The space and the prior must outlive it.
  TradeOffSearch(const study::Space& space, const SearchOptions& options);

  std::optional<study::Request> ask(const study::History& history) override;

 private:
  std::deque<Search> searches_;  // one for each weight
};

// Measures the front's trials again, so that none is on it by the luck of one run.
class FrontCheck : public study::Strategy {
 public:
  std::optional<study::Request> ask(const study::History& history) override;
};

}  // namespace perfcast::tuner
