// The strategy that needs no results: the whole grid, or points spread evenly over the space.
#pragma once

#include <deque>

#include "study/loop.h"

namespace perfcast::study {

class Sweep : public Strategy {
 public:
  // The parameters in `slow_to_change`, by index, are those of the build: equal values run one after another.
  Sweep(const Space& space, const Budget& budget, std::vector<size_t> slow_to_change, uint64_t seed);

  std::optional<Request> ask(const History& history) override;

 private:
  void plan(const History& history);
  std::vector<Point> spread(size_t count, const History& history);

  const Space& space_;
  Budget budget_;
  std::vector<size_t> slow_to_change_;
  Random random_;
  std::deque<Point> planned_;
};

}  // namespace perfcast::study
