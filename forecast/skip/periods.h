// The work that a loop does every so many steps, or from some step on, from the tests that it makes.
#pragma once

#include <cmath>
#include <vector>

#include "forecast/progress/phases.h"

namespace perfcast::forecast {

// A comparison that a running total is to meet, such as `step == warm_up`, has a period that never comes
// again.
inline constexpr uint64_t endless_period = uint64_t{1} << 62;

struct PeriodicTest {
  Followed place;
  double divisor = 0;    // or the iterations until a comparison is met
  double step = 1;       // what an iteration adds to the dividend
  trace::Period period;  // for a step of 1
  bool follows_jumps = true;
  double origin = 0;  // the dividend ahead of the first iteration

  // For any step.
  double turns_between(uint64_t from, uint64_t to) const {
    const auto before = [&](uint64_t at) {
      return std::floor((origin + step * static_cast<double>(at)) / divisor);
    };
    return before(to) - before(from);
  }
  bool is_once() const { return period.length == endless_period; }
};

// Those that the visit advances evenly, the commonest first. It needs a few of the checks that have a
// snapshot, or one for the remainders in `known`.
std::vector<PeriodicTest> periodic_tests(const trace::TraceView& view, const trace::LoopVisit& visit,
                                         double iterations, const std::vector<Followed>& known = {});

// A comparison such as `step >= next_save`, whose sides kept close until a jump parted them; or none.
std::optional<Followed> test_upset_by_jump(const trace::TraceView& view, const trace::LoopVisit& visit);

// A remainder that the visit first took after a jump, too late to land on its work; or none.
std::optional<Followed> late_remainder(const trace::TraceView& view, const trace::LoopVisit& visit);

struct RareBranch {
  Followed place;
  double turns = 0;  // in the iterations that ran
};

// Work that the visit does when a clock or a list of steps says so.
std::vector<RareBranch> rare_branches(const trace::TraceView& view, const trace::LoopVisit& visit);

}  // namespace perfcast::forecast
