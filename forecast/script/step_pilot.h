// Decides, at each look at a probed script, which of its steps to end early or to pass over.
#pragma once

#include <functional>
#include <set>

#include "forecast/script/step_credit.h"

namespace perfcast::forecast {

struct StepOrder {
  trace::guard::StepOrder kind;
  size_t subject = 0;
};

// Null unless it is the only one at work.
const collector::ScriptStep* lone_step(const collector::Script& script);

class StepPilot {
 public:
  // For the waits and the loops of a script. `now` is since the launch.
  std::vector<StepOrder> look(const collector::Script& script, const collector::Timeline& timeline,
                              double now, const std::function<Ledger()>& make_ledger);

  // For a step whose own forecast is whole.
  StepOrder end_early(const collector::ScriptStep& step, StepForecast forecast);
  // Whether a step is yet to obey.
  bool is_waiting(const collector::Script& script) const;

  const StepForecasts& forecasts() const { return forecasts_; }

 private:
  StepForecasts forecasts_;
  std::set<size_t> thinned_;  // series
};

}  // namespace perfcast::forecast
