// The work that a loop does every so many steps, from the tests such as `step % interval == 0` that it makes.
#pragma once

#include <vector>

#include "forecast/progress/phases.h"

namespace perfcast::forecast {

struct PeriodicTest {
  Followed place;
  double divisor = 0;
  double step = 1;       // what an iteration adds to the dividend
  trace::Period period;  // for a step of 1
  bool follows_jumps = true;
};

// Those whose dividend the visit advances evenly, the commonest first. It needs two of the checks that have a
// snapshot, or one for the tests in `known`.
std::vector<PeriodicTest> periodic_tests(const trace::TraceView& view, const trace::LoopVisit& visit,
                                         const std::vector<Followed>& known = {});

}  // namespace perfcast::forecast
