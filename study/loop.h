// The one loop of sweep, learn and tune: ask the strategy, run, and tell the history, within a budget.
#pragma once

#include <deque>
#include <functional>

#include "study/runner.h"
#include "study/strategy.h"

namespace perfcast::study {

// Each counts what a resumed study had used, too. Only trials that run at once can overdraw one.
struct Budget {
  std::optional<size_t> runs;  // different configurations
  std::optional<double> seconds;
  std::optional<double> core_hours;
};

// A space and what is sought in it.
struct Problem {
  Space space;
  Goal goal;
  std::optional<Point> baseline;  // the user's default, which runs first; the space need not allow it
  std::function<double(const Point&)> cores;  // empty where the study does not say
  std::string candidates_file;                // the table that lists the space, if one does
};

class Loop {
 public:
  using Observer = std::function<void(const History&, const Outcome&)>;

  // Takes over those of the runner's earlier trials that lie in the space; their probes only if this study
  // goes by probes too.
  Loop(const Problem& problem, Runner& runner, bool by_probes = false);

  // Returns when the budget is used or the strategy is done, with nothing left running. It may be called
  // again, with another strategy or budget. Throws Interrupted.
  void run(Strategy& strategy, const Budget& budget, const Observer& observe = {});

  // From now on a first run's live ETA is followed, so that it may stop a later one ahead of its cutoff.
  void follow_etas() { follows_etas_ = true; }

  const History& history() const { return history_; }
  const Runner& runner() const { return runner_; }

 private:
  std::optional<Point> point_of(const Order& order) const;
  std::optional<Request> next_request(Strategy& strategy);
  double seconds_left(const Budget& budget, double cores) const;
  bool start(const Request& request, const Budget& budget);

  const Problem& problem_;
  Runner& runner_;
  History history_;
  std::deque<Request> owed_;  // the baseline, and what an earlier command did not finish
  bool follows_etas_ = false;
  size_t running_ = 0;
  size_t last_number_ = 0;
};

}  // namespace perfcast::study
