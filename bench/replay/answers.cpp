#include "bench/replay/answers.h"

#include <algorithm>

#include "forecast/eta.h"
#include "forecast/probe/patience.h"

namespace perfcast::bench {
namespace {

forecast::Projected projected_at(const Recording& recording, double moment) {
  const auto steps = recording.run.params.find("steps");
  return forecast::project(
      recording.seen_at(moment), moment,
      {.total_steps =
           steps == recording.run.params.end() ? std::nullopt : std::optional(std::stod(steps->second))});
}

std::optional<models::Prediction> modelled_at(const Recording& recording, double moment) {
  if (!recording.model->by_probe) return std::nullopt;
  return predict_run(*recording.model, forecast::Part::probe, recording.run, recording.seen_at(moment),
                     false);
}

}  // namespace

Answer eta_at(const Recording& recording, double moment, bool with_model) {
  const forecast::Projected projected = projected_at(recording, moment);
  const forecast::Followed follows = projected.projection.value_or(forecast::Projection{}).follows;
  const bool spans_run = with_model && (follows.source != forecast::Followed::Source::loop ||
                                        recording.model->by_probe->point.main_loop == follows.name);
  const forecast::Estimate estimate =
      combine(projected, with_model ? modelled_at(recording, moment) : std::nullopt, moment, spans_run);
  if (!estimate.eta) return {moment, std::nullopt, estimate.reason};
  const forecast::Eta& eta = *estimate.eta;
  return {moment, models::Prediction{eta.seconds, eta.low, eta.high, eta.limit}, describe_basis(eta)};
}

Answer probe_of(const Recording& recording, bool with_model) {
  forecast::Patience patience(120, false);
  for (double now = 0.02; now < *recording.run.seconds; now += std::clamp(0.04 * now, 0.02, 0.25)) {
    if (with_model) {
      if (const auto time = modelled_at(recording, now)) return {now, time, "the model"};
    } else if (const forecast::Projected projected = projected_at(recording, now);
               patience.is_over(projected, now)) {
      if (projected.projection && !is_an_answer(*projected.projection))
        return {now, std::nullopt, "too vague"};
      return eta_at(recording, now, false);
    }
  }
  return {*recording.run.seconds, std::nullopt, "it ends in the probe"};
}

}  // namespace perfcast::bench
