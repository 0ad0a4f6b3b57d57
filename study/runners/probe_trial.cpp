#include "study/runners/probe_trial.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/duration.h"
#include "base/files.h"
#include "base/normal.h"
#include "base/number.h"
#include "base/stop_signals.h"
#include "forecast/probe/probe.h"
#include "instrument/trace/system_features.h"
#include "study/recipe/absent.h"
#include "study/recipe/masking.h"
#include "study/recipe/pipefail.h"
#include "study/recipe/placeholders.h"

namespace perfcast::study {
namespace {

std::optional<double> forecast_of(const Measure& measure, const forecast::Probed& probed) {
  if (measure.is_wall_time()) return probed.prediction.seconds;
  return can_forecast(measure) && probed.memory ? std::optional(probed.memory->bytes) : std::nullopt;
}

// Why the probe's answer is only a lower bound of one of the measures; else empty.
std::string shortfall_of(const Recipe& recipe, const forecast::Probed& probed) {
  if (!probed.is_complete())
    return fmt::format("{}{}", fmt::join(probed.incidents.doubts, "; "),
                       probed.advice.find("--progress") == std::string::npos
                           ? ""
                           : "; if it prints its steps, give the study `progress` and `total`");
  const auto is_memory = [](const std::optional<Measure>& measure) {
    return measure && measure->feature == trace::node_memory_bytes;
  };
  if (!is_memory(recipe.objective) && !is_memory(recipe.second_objective) && !is_memory(recipe.limited))
    return "";
  return probed.memory ? probed.incidents.memory_doubt : "its memory could not be metered";
}

// A job that has run to its end and succeeded is judged by that, as a whole run is, unless the guard may have
// made its step fail.
void excuse_failed_step(forecast::Probed& probed) {
  collector::Incidents& incidents = probed.incidents;
  if (!probed.finished || !incidents.hindrances.empty() ||
      incidents.doubts != std::vector{incidents.failed_step})
    return;
  incidents.doubts.clear();
  const double margin = std::exp(base::normal_margin(forecast::usual_confidence) * probed.rerun_deviation);
  probed.prediction.seconds = margin * probed.prediction.low;
  probed.prediction.high = margin * probed.prediction.seconds;
}

void take_answer(const Recipe& recipe, const forecast::Probed& probed, Outcome& outcome) {
  const models::Prediction& time = probed.prediction;
  outcome.seconds = {time.seconds};
  if (recipe.limited) outcome.limited = forecast_of(*recipe.limited, probed);
  if (time.low > recipe.timeout_seconds.value_or(INFINITY)) {
    outcome.verdict = Verdict::timed_out;
    outcome.seconds = {time.low};
    outcome.detail = fmt::format("it would take at least {}, which is beyond its timeout",
                                 base::format_duration(time.low));
  } else if (probed.incidents.is_out_of_memory) {
    outcome.verdict = Verdict::crashed;
    outcome.detail = "it ran out of memory";
  } else if (const std::string shortfall = shortfall_of(recipe, probed); !shortfall.empty()) {
    outcome.verdict = Verdict::at_least;
    outcome.detail = fmt::format("it takes at least {}: {}", base::format_duration(time.seconds), shortfall);
  } else {
    outcome.values = {*forecast_of(recipe.objective, probed)};
    if (recipe.second_objective) outcome.second_values = {*forecast_of(*recipe.second_objective, probed)};
    outcome.forecast = {time.seconds,
                        time.low,
                        time.high,
                        probed.rerun_deviation,
                        probed.memory ? std::optional(probed.memory->bytes) : std::nullopt,
                        probed.may_end_sooner};
    for (const std::string& caveat : probed.caveats)
      outcome.forecast->caveats.push_back(secrets_of(recipe).masked(caveat));
  }
}

}  // namespace

bool can_forecast(const Measure& measure) {
  return measure.is_wall_time() || (measure.feature == trace::node_memory_bytes && measure.across == "max");
}

void probe_trial(const Assignment& assignment, const std::string& line, const std::filesystem::path& output,
                 const base::Warn& warn, Outcome& outcome) {
  const Order& order = assignment.order;
  const Recipe& recipe = assignment.recipe;
  forecast::ProbeOptions options{.command = {"/bin/sh", "-c", line},
                                 .store = assignment.store,
                                 .accepts_any_bound = true,
                                 .machine = assignment.machine,
                                 .closeness = *order.closeness,
                                 .is_variant = true};
  if (!recipe.progress.empty())
    options.progress.emplace(
        recipe.progress, base::parse_number(fill_text(recipe.total, with_otherwise(recipe, order.params))));
  const double usual_seconds = forecast::usual_longest_probe_seconds * std::max(*order.closeness, 1.0);
  const double allowed =
      std::min(order.budget_seconds.value_or(INFINITY), recipe.timeout_seconds.value_or(INFINITY));
  options.cap_seconds = std::min(usual_seconds, allowed);
  const double began = base::seconds_since_1970();
  std::string printed;
  try {
    forecast::Probed probed = forecast::probe(nullptr, options, warn);
    // The line's own pipelines hide a failure, which the guard sees.
    const bool has_pipes = with_pipefail(line, output, LineRole::work) != line;
    if (has_pipes && probed.finished && !probed.incidents.failed_step.empty())
      throw forecast::JobFailed(probed.incidents.failed_step, probed.incidents.suspicion(), probed.output);
    excuse_failed_step(probed);
    printed = probed.output;
    if (!order.cores) outcome.cores *= probed.ranks;
    take_answer(recipe, probed, outcome);
  } catch (const forecast::JobFailed& failure) {
    printed = failure.output;
    outcome.verdict = Verdict::crashed;
    outcome.detail = failure.what() + (failure.fix().empty() ? "" : "; " + failure.fix());
  } catch (const base::Interrupted&) {
    throw;
  } catch (const base::Error& refusal) {
    throw base::Error(secrets_of(recipe).masked(refusal.what()), "leave out --probe");
  }
  outcome.spent_seconds = base::seconds_since_1970() - began;
  if (outcome.verdict == Verdict::at_least && outcome.spent_seconds >= allowed)
    outcome.verdict = allowed == order.budget_seconds ? Verdict::out_of_budget : Verdict::timed_out;
  outcome.detail = secrets_of(recipe).masked(outcome.detail);
  outcome.output = output;
  base::write_file(output, printed);
}

}  // namespace perfcast::study
