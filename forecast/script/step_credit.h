// What a script's steps would have taken, of those that a probe has ended early or passed over.
#pragma once

#include <map>

#include "collector/probe/script_steps.h"
#include "forecast/skip/ledger.h"

namespace perfcast::forecast {

// How much the start of a program varies.
inline constexpr double jitter_seconds = 0.02;

// A step that was ordered to end, once it had a forecast of its own.
struct StepForecast {
  Interval end;                          // since the launch
  std::optional<Projection> projection;  // none for a `sleep`
  std::vector<std::string> caveats;
};

using StepForecasts = std::map<size_t, StepForecast>;  // by the steps' ids

// With all that the ledger has credited within it.
double true_seconds(const collector::ScriptStep& step, const Ledger& ledger);

// `deviations` and `count` are the ledger's own. Returns the first step that was passed over between samples
// that differ too much to tell its time; null if there is none.
const collector::ScriptStep* credit_steps(const collector::Script& script, const StepForecasts& forecasts,
                                          double deviations, double Interval::* count, Ledger& ledger);

// With its steps credited.
Ledger ledger_of(const collector::Timeline& timeline, const std::vector<Permit>& permits,
                 const collector::Script& script, const StepForecasts& forecasts, double deviations = 0,
                 double Interval::* count = &Interval::median);

}  // namespace perfcast::forecast
