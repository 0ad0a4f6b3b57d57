#include "forecast/script/step_credit.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "base/duration.h"
#include "base/error.h"

namespace perfcast::forecast {
namespace {

using collector::ScriptStep;
using Fate = ScriptStep::Fate;

constexpr double least_named_seconds = 0.01;
// Samples that differ by more than this, beyond the jitter of starting a program, follow no line.
constexpr double widest_sample_ratio = 2.5;

// The last three samples show a trend if each differs from the one before by this much, and in one direction.
constexpr double trend_ratio = 1.1;

struct TurnSample {
  double turn = 0;
  double seconds = 0;
  const ScriptStep* step = nullptr;
};

// Infinite unless it runs under `timeout`. The duration is the last ahead of the program, as options may have
// some.
double allowed_seconds(const ScriptStep& step) {
  double seconds = INFINITY;
  if (!step.words.front().ends_with("timeout")) return seconds;
  for (const std::string& word : std::span(step.words).subspan(1)) {
    try {
      if (!word.starts_with('-')) seconds = base::parse_duration(word);
    } catch (const base::BadInput&) {
      if (std::isfinite(seconds)) break;
    }
  }
  return seconds > 0 ? seconds : INFINITY;
}

struct SampledSeries {
  std::vector<TurnSample> samples;
  // Each stretch of passed turns, by the number of samples ahead of it.
  std::map<size_t, std::vector<const ScriptStep*>> passed;

  double ratio_at(size_t index) const {
    return (samples[index].seconds + jitter_seconds) / (samples[index - 1].seconds + jitter_seconds);
  }

  bool has_trend() const {
    const auto [least, most] = std::minmax({ratio_at(samples.size() - 1), ratio_at(samples.size() - 2)});
    return least > trend_ratio || most < 1 / trend_ratio;
  }

  double seconds_at(size_t ahead, double turn) const {
    const bool is_last = ahead == samples.size();
    const auto& [from, before, earlier] = samples[ahead - (is_last ? 2 : 1)];
    const auto& [to, after, later] = samples[ahead - (is_last ? 1 : 0)];
    if (is_last && !has_trend()) return (before + after) / 2;
    // A power of the turn, which a line is too where it rises much.
    const double way = std::log((turn + 1) / (from + 1)) / std::log((to + 1) / (from + 1));
    return before * std::pow(after / before, way);
  }

  // Of the logarithm of the mean of so many turns: each sample's scatter, which their number lessens.
  double deviation() const {
    double squares = 0;
    for (size_t i = 1; i < samples.size(); ++i) squares += std::pow(std::log(ratio_at(i)), 2) / 2;
    constexpr double telling_samples = 3;  // The last few stand for most turns.
    return std::sqrt(squares / static_cast<double>(samples.size() - 1) / telling_samples);
  }
};

}  // namespace

double true_seconds(const ScriptStep& step, const Ledger& ledger) {
  const double began = step.began - ledger.launched();
  const double ended = step.ended - ledger.launched();
  return ended - began + ledger.saved(began, ended + clock_slack_seconds, 0, ended);
}

const ScriptStep* credit_steps(const collector::Script& script, const StepForecasts& forecasts,
                               double deviations, double Interval::* count, Ledger& ledger) {
  std::map<size_t, SampledSeries> all;
  for (const ScriptStep& step : script.steps) {
    SampledSeries& series = all[step.series];
    if (step.fate == Fate::passed_over) series.passed[series.samples.size()].push_back(&step);
    if (step.fate != Fate::ended && step.fate != Fate::ended_early) continue;
    const double began = step.began - ledger.launched();
    const double ended = step.ended - ledger.launched();
    JobPhase phase{.step = step.app};
    double saved = 0;
    if (const auto forecast = forecasts.find(step.id);
        forecast != forecasts.end() && step.fate == Fate::ended_early) {
      saved = std::max(forecast->second.end.*count - ended, 0.0);
      if (const auto& projection = forecast->second.projection)
        phase = {.place = projection->follows,
                 .iterations = projection->iterations,
                 .pace = projection->pace,
                 .step = step.app};
    }
    if (saved > 0 || ended - began > least_named_seconds) ledger.add_step(phase, began, ended, saved);
    if (const double whole = true_seconds(step, ledger), run = ended - began;
        whole > std::max(allowed_seconds(step), run))
      ledger.scale(began, ended, std::max(allowed_seconds(step) - run, 0.0) / (whole - run));
    series.samples.push_back(
        {static_cast<double>(step.turn), std::max(true_seconds(step, ledger), 1e-4), &step});
  }
  const ScriptStep* untold = nullptr;
  for (const auto& [id, series] : all) {
    for (const auto& [ahead, steps] : series.passed) {
      if (ahead < 3) continue;  // The guard passes over nothing so soon.
      double seconds = 0;
      for (const ScriptStep* step : steps)
        seconds += series.seconds_at(ahead, static_cast<double>(step->turn));
      const bool is_erratic = ahead < series.samples.size() &&
                              (std::abs(std::log(series.ratio_at(ahead))) > std::log(widest_sample_ratio) ||
                               series.samples[ahead].step->inputs != series.samples[ahead - 1].step->inputs);
      if (is_erratic && (!untold || steps.front() < untold)) untold = steps.front();
      const auto turns = static_cast<double>(steps.size());
      const double moment = steps.front()->began - ledger.launched();
      ledger.add_step({.iterations = turns, .pace = seconds / turns, .step = steps.front()->app}, moment,
                      moment, seconds * std::exp(deviations * series.deviation()));
    }
  }
  return untold;
}

Ledger ledger_of(const collector::Timeline& timeline, const std::vector<Permit>& permits,
                 const collector::Script& script, const StepForecasts& forecasts, double deviations,
                 double Interval::* count) {
  Ledger ledger(timeline, permits, deviations, count);
  credit_steps(script, forecasts, deviations, count, ledger);
  return ledger;
}

}  // namespace perfcast::forecast
