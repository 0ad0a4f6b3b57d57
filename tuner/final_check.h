// The best of many noisy timings is partly the luckiest, and the machine's load drifts while a study runs. So
// the leaders race in interleaved rounds, and the race's winner then meets the default in a duel. The gain
// comes from the duel alone, whose runs had no part in choosing that winner.
#pragma once

#include "study/loop.h"
#include "tuner/standings.h"

namespace perfcast::tuner {

inline constexpr double gain_confidence = 0.95;

struct Gain {
  // How much lower, or higher, the objective is than the default's: a fraction of that where `is_relative`.
  double value = 0;
  bool is_relative = true;
  std::optional<std::pair<double, double>> interval;  // absent with too few pairs
  size_t pairs = 0;                                   // 0 if it rests on the search's own runs
};

// From a lead in cost, and the margin of its interval.
Gain gain_of(double lead, std::optional<double> margin, size_t pairs, const CostScale& scale, bool maximize);

struct Finding {
  const study::Trial* winner = nullptr;    // null if no trial may win
  const study::Trial* baseline = nullptr;  // null unless the default ran well
  // Of the best other configuration over the default, so it is not above 0 where the default wins.
  std::optional<Gain> gain;
  std::vector<const study::Trial*> ties;  // leaders that the race could not tell from the winner
  // Whether the winner is shown to beat the default or, without one, the other leaders.
  bool is_clear = false;
  size_t runs = 0;
  // After probes: the trials that may be better for all that theirs could tell,
  size_t unsettled = 0;
  bool has_given_up = false;  // and whether so many whole runs failed that no further leader got one
};

// What is left of a budget in time or core-hours, in seconds of trials like those so far. May be infinite.
double seconds_left(const study::Budget& budget, const study::History& history);

// It keeps no state, so a resumed study goes on with the very run at which it was stopped.
class FinalCheck : public study::Strategy {
 public:
  FinalCheck(std::optional<study::Point> baseline, const study::Budget& budget)
      : baseline_(std::move(baseline)), budget_(budget) {}

  std::optional<study::Request> ask(const study::History& history) override;
  // From as much of the check as has run. It points into the history.
  Finding finding(const study::History& history) const;

 private:
  std::optional<study::Point> baseline_;
  study::Budget budget_;
};

}  // namespace perfcast::tuner
