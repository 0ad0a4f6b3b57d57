#include "models/regression/forecasts.h"

#include <span>

#include "models/regression/parts.h"

namespace perfcast::models {

Regression resting_on_forecasts(const Regression& regression, double deviation,
                                const std::vector<Example>& bounds) {
  Regression::Parts parts = with_later_runs(regression, bounds).parts();
  for (LongRun& run : std::span(parts.long_runs.runs).last(bounds.size())) run.is_open_ended = true;
  parts.forecast_deviation = deviation;
  return Regression::of(std::move(parts));
}

std::optional<double> forecast_deviation(const Regression& regression) {
  return regression.parts().forecast_deviation;
}

}  // namespace perfcast::models
