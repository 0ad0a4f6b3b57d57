#include "models/regression/correction.h"

#include <algorithm>
#include <cmath>

#include "base/normal.h"

namespace perfcast::models {
namespace {

// So many trees load in a few milliseconds, which every prediction pays.
constexpr int rounds = 40;
// Beyond this, more runs refine so few trees too little to be worth the wait.
constexpr size_t most_runs = 30000;

constexpr int weight_steps = 10;
// The trees' gain on held-out runs must be this many standard errors.
constexpr double least_evidence = 1;

Boosting boosting_for(size_t runs, uint64_t seed) {
  return {.rounds = rounds,
          .parameters = {{"tree_method", runs > 5000 ? "hist" : "exact"},  // whichever is faster
                         {"base_score", "0"},
                         {"eta", runs > 500 ? "0.3" : "0.1"},  // more runs bear faster learning
                         {"max_depth", "6"},
                         {"min_child_weight", "3"},  // no leaf for a single slow run
                         {"subsample", "0.8"},
                         {"seed", std::to_string(seed % INT32_MAX)}}};
}

// The trend is a column too: many effects differ between short and long runs.
void append_trend(FeatureRow& row, const Trend& trend) { row.push_back(trend.log_seconds(row)); }

double loss(const HeldOut& run, double weight) {
  const double error = run.corrected_error(weight);
  return run.lower_bound ? std::max(error, 0.0) : std::abs(error);
}

}  // namespace

std::optional<Trees> fit_correction(const Dataset& sample, const Trend& trend, uint64_t seed) {
  if (sample.front().row.empty()) return std::nullopt;
  std::vector<FeatureRow> rows;
  std::vector<double> errors;
  for (const Observation& observation : std::span(sample).first(std::min(sample.size(), most_runs))) {
    FeatureRow row(observation.row.begin(), observation.row.end());
    append_trend(row, trend);
    double error = observation.log_seconds - row.back();
    if (observation.lower_bound) {
      if (error < 0) continue;
      error = trend.noise * base::normal_mean_above(error / trend.noise);
    }
    rows.push_back(std::move(row));
    errors.push_back(error);
  }
  if (rows.empty()) return std::nullopt;
  return Trees::fit(rows, errors, boosting_for(rows.size(), seed));
}

std::vector<double> corrections(const std::optional<Trees>& trees, const Trend& trend,
                                std::vector<FeatureRow> rows) {
  if (!trees) return std::vector<double>(rows.size());
  for (FeatureRow& row : rows) append_trend(row, trend);
  return trees->predict(rows);
}

double supported_weight(const std::vector<HeldOut>& runs) {
  const auto count = static_cast<double>(runs.size());
  double best_weight = 0;
  double best_gain = 0;
  for (int step = 1; step <= weight_steps; ++step) {
    const double weight = static_cast<double>(step) / weight_steps;
    double sum = 0;
    double squares = 0;
    for (const HeldOut& run : runs) {
      const double gain = loss(run, 0) - loss(run, weight);
      sum += gain;
      squares += gain * gain;
    }
    if (sum > best_gain && sum > least_evidence * std::sqrt(std::max(0.0, squares - sum * sum / count))) {
      best_gain = sum;
      best_weight = weight;
    }
  }
  return best_weight;
}

}  // namespace perfcast::models
