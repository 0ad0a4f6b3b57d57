#include "study/forecasts.h"

#include <cmath>
#include <numbers>

#include "base/normal.h"
#include "base/statistics.h"

namespace perfcast::study {

double bias_of(std::vector<double> errors) {
  errors.push_back(0);  // keeps one odd run from moving all forecasts by its whole error
  return base::median(std::move(errors));
}

double probe_scatter(const History& history) {
  std::vector<double> changes;
  for (const Trial& trial : history.trials()) {
    const std::vector<double>& seconds = trial.probed_seconds;
    for (size_t i = 1; i < seconds.size(); ++i)
      changes.push_back(std::abs(std::log(seconds[i] / seconds[i - 1])));
  }
  return changes.empty() ? 0 : base::median(changes) / (std::numbers::sqrt2 * base::normal_margin(0.5));
}

bool runs_full_length(const History& history) {
  // A forecast may be too long by this much for other reasons.
  constexpr double full_length_share = 0.7;
  std::optional<bool> all_have;
  for (const Trial& trial : history.trials()) {
    if (trial.has_run_after_probe() && trial.ok() && trial.forecast->may_end_sooner)
      all_have = all_have.value_or(true) && *trial.seconds >= full_length_share * trial.forecast->seconds;
  }
  return all_have.value_or(false);
}

}  // namespace perfcast::study
