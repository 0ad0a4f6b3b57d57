#include "forecast/eta.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/duration.h"
#include "forecast/shelf/model_shelf.h"

namespace perfcast::forecast {
namespace {

constexpr double high_share = (1 + eta_confidence) / 2;
constexpr double high_deviations = 1.645;  // of a normal distribution, at that share
constexpr double limit_share = 0.99;
// No run repeats more closely than this, whatever an interval says.
constexpr double least_deviation = 0.01;
// A model's interval was checked only within its trained range.
constexpr double extrapolation_widening = 2;
// A job that has run longer than all but this share of its like is not like them.
constexpr double least_survival = 0.001;
// Below this weight, one of the two has no say in the interval, and is not named.
constexpr double least_weight = 0.1;

// Of the logarithm, on the side of `bound`.
double deviation_towards(double bound, double seconds) {
  return std::max(std::abs(std::log(bound / seconds)) / high_deviations, least_deviation);
}

// The model's prediction for those runs that last at least as long as this one has.
std::optional<Eta> given_survival(const models::Prediction& prediction, double elapsed) {
  const double widening = prediction.extrapolating ? extrapolation_widening : 1;
  const auto share_beyond = [&](double seconds) {
    const double bound = seconds < prediction.seconds ? prediction.low : prediction.high;
    const double deviation = widening * deviation_towards(bound, prediction.seconds);
    return std::erfc(std::log(seconds / prediction.seconds) / deviation / std::numbers::sqrt2) / 2;
  };
  const double surviving = share_beyond(elapsed);
  if (surviving < least_survival) return std::nullopt;
  const auto quantile = [&](double share) {
    double low = elapsed;
    double high = 1e3 * std::max(prediction.high, elapsed);
    for (int halving = 0; halving < 60; ++halving) {
      const double middle = (low + high) / 2;
      (share_beyond(middle) > (1 - share) * surviving ? low : high) = middle;
    }
    return high;
  };
  return Eta{quantile(0.5), quantile(1 - high_share), quantile(high_share),
             std::max(quantile(limit_share), prediction.limit), 1};
}

// Each counts by its precision, but the model only for the share of the run that is still to come: it knows
// nothing of this run's pace.
double weight_of_model(const Eta& modelled, const Eta& projected, double elapsed, bool spans_run) {
  const double ahead = 1 - elapsed / std::max(modelled.seconds, projected.seconds);
  if (!spans_run && projected.high < modelled.low) return ahead;  // It may be following a phase.
  const double own = std::pow(deviation_towards(projected.high, projected.seconds), 2);
  // Where the two differ by more than their intervals allow, this run is unlike the model's.
  const double models = std::max(std::pow(deviation_towards(modelled.high, modelled.seconds), 2),
                                 std::pow(std::log(projected.seconds / modelled.seconds), 2) - own);
  return ahead * own / (own + models);
}

Eta blend(const Eta& modelled, const Eta& projected, double weight) {
  const auto mean = [&](double Eta::* time) {
    return std::pow(modelled.*time, weight) * std::pow(projected.*time, 1 - weight);
  };
  // Both err with this run's luck, so the blend is no narrower than they are.
  Eta eta{mean(&Eta::seconds), mean(&Eta::low), mean(&Eta::high),
          mean(&Eta::limit),   weight,          projected.follows};
  if (std::min(weight, 1 - weight) >= least_weight) {
    eta.low = std::min({eta.low, modelled.seconds, projected.seconds});
    eta.high = std::max({eta.high, modelled.seconds, projected.seconds});
  }
  eta.limit = std::max(eta.limit, eta.high);
  return eta;
}

std::optional<models::Prediction> predict_running(const models::Model& model, const base::Run& run,
                                                  const collector::Timeline& timeline) {
  std::optional<models::Prediction> best;
  const auto width = [](const models::Prediction& one) {
    return std::pair(one.extrapolating, one.high / one.low);
  };
  for (const Part part : {Part::probe, Part::parameters}) {
    const auto prediction =
        regression_of(model, part) ? predict_run(model, part, run, timeline, false) : std::nullopt;
    if (prediction && !prediction->no_limit && (!best || width(*prediction) < width(*best)))
      best = prediction;
  }
  return best;
}

}  // namespace

Estimate combine(const Projected& projected, const std::optional<models::Prediction>& modelled,
                 double elapsed, bool spans_run) {
  const std::optional<Eta> by_model = modelled ? given_survival(*modelled, elapsed) : std::nullopt;
  if (!projected.projection) {
    if (by_model) return {by_model};
    const std::string outlasted = modelled ? fmt::format("it has outlasted its model's {}, and ",
                                                         base::format_duration(modelled->seconds))
                                           : "";
    return {std::nullopt, outlasted + projected.reason, projected.fix,
            projected.prospect == Prospect::likely};
  }
  const Projection& own = *projected.projection;
  const Eta by_projection{own.seconds, own.low, own.high, own.limit, 0, own.follows};
  if (!by_model) return {by_projection};
  return {blend(*by_model, by_projection, weight_of_model(*by_model, by_projection, elapsed, spans_run))};
}

const std::optional<models::Model>& Estimator::model_of(const base::Run& run) {
  const auto [known, is_new] = models_.try_emplace(shelf_path(store_, run.app, run.machine));
  try {
    if (is_new) known->second = models::load_model(known->first);
  } catch (const base::Error&) {
    known->second.reset();  // Most apps have none, and `predict` reports a damaged one.
  }
  return known->second;
}

Estimate Estimator::estimate(const collector::RunningJob& job) {
  const collector::Timeline timeline = collector::timeline_so_far(job);
  const collector::CountedSteps& steps = job.outlook.steps;
  const Projected projected =
      project(timeline, job.elapsed, {eta_confidence, steps.total, steps.call, steps.calls_per_step});
  const std::optional<models::Model>& model = model_of(job.run);
  if (!model) return combine(projected, std::nullopt, job.elapsed, false);
  const Followed follows = projected.projection.value_or(Projection{}).follows;
  const bool spans_run = follows.source != Followed::Source::loop ||
                         (model->by_probe && model->by_probe->point.main_loop == follows.name);
  return combine(projected, predict_running(*model, job.run, timeline), job.elapsed, spans_run);
}

std::string describe_basis(const Eta& eta) {
  if (!eta.follows || eta.model_weight > 1 - least_weight) return "the model";
  return describe(*eta.follows) + (eta.model_weight < least_weight ? "" : " and the model");
}

Overrun overrun_of(const Eta& eta, const collector::TimeLimit& limit) {
  if (eta.low > limit.seconds) return Overrun::certain;
  if (eta.seconds > limit.seconds) return Overrun::likely;
  return eta.high > limit.seconds ? Overrun::possible : Overrun::no;
}

}  // namespace perfcast::forecast
