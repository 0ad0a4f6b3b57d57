// The branches of a space, such as SGD and Adam. Each is owed an equal share of the trials, although one may
// have a thousand times the configurations of another.
#pragma once

#include "study/space/point.h"

namespace perfcast::study {

// Up to so many values, each may be a choice of its own, and all can be tried.
inline constexpr double short_list = 16;

// The words and short lists that a condition reads or a rule tests. The first divides the space, the next
// each of those parts, and so on.
std::vector<size_t> find_switches(const std::vector<Parameter>& parameters, const std::vector<Rule>& rules);

// The chance of each point of a whole space. Empty for one without switches and conditions.
std::vector<double> shares_of(const std::vector<Point>& points, const std::vector<Parameter>& parameters,
                              const std::vector<size_t>& switches);

// The places of those candidates that lie in the branch that has had least of its share of the `tried`
// points. Among equals it is the branch of the earliest candidate.
std::vector<size_t> in_neglected_branch(const std::vector<Point>& candidates, const std::vector<Point>& tried,
                                        const std::vector<size_t>& switches);

}  // namespace perfcast::study
