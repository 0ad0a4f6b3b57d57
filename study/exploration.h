// Forced exploration: a strategy that follows a model must still try each branch of the space, as its first
// trial in one may have been unlucky.
#pragma once

#include "study/history.h"

namespace perfcast::study {

// The places of the untried candidates with a value of a switch that has fallen behind. Of n trials with a
// switch of k values, each is owed sqrt(n) - k / 2, a share that shrinks as the search goes on.
std::vector<size_t> in_owed_branches(const std::vector<Point>& candidates, const Space& space,
                                     const History& history);

// A new point in such a branch, near the best trial; nothing if none is owed.
std::optional<Point> point_owed_to_a_branch(const Space& space, const History& history, Random& random);

}  // namespace perfcast::study
