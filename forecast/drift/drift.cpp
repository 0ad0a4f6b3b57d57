#include "forecast/drift/drift.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "forecast/parameters/examples.h"

namespace perfcast::forecast {
namespace {

// A very steady job has intervals so narrow that leaving them is of no interest.
constexpr double least_miss = 0.05;
// How often a sound model may miss on one side. It is twice the promise, which holds only on average over
// inputs and over the models that a few runs could have given.
constexpr double miss_rate = 0.1;
// Four misses on one side in five runs are just rarer than this.
constexpr double largest_chance = 5e-4;
// A drift is over once most of so many latest runs are inside again.
constexpr size_t fresh_runs = 3;

bool misses(const Check& check, int side) { return side == 0 ? check.side != 0 : check.side == side; }

// The upper tail of a binomial distribution.
double chance_of(size_t least, size_t tries, double rate) {
  const auto count = static_cast<double>(tries);
  double chance = 0;
  for (size_t number = least; number <= tries; ++number) {
    const auto hits = static_cast<double>(number);
    chance += std::exp(std::lgamma(count + 1) - std::lgamma(hits + 1) - std::lgamma(count - hits + 1) +
                       hits * std::log(rate) + (count - hits) * std::log1p(-rate));
  }
  return chance;
}

}  // namespace

std::optional<Check> check_run(const models::Model& model, Part part, const base::Run& run,
                               const collector::Timeline& timeline) {
  if (!has_a_time(run) || !(run.seconds > 0.0)) return std::nullopt;
  const auto prediction =
      read_with(model, part, {timeline, run.params, *run.seconds, true}, usual_confidence).prediction;
  if (!prediction) return std::nullopt;
  const double seconds = *run.seconds;
  Check check{.log_ratio = std::log(seconds / prediction->seconds),
              .extrapolating = prediction->extrapolating};
  if (std::abs(check.log_ratio) > least_miss)
    check.side = seconds > prediction->high ? 1 : seconds < prediction->low ? -1 : 0;
  if (was_cut_short(run) && check.side != 1) return std::nullopt;
  return check;
}

std::optional<Drift> drift_in(std::span<const Check> checks, int side) {
  std::vector<double> logs;
  for (const Check& check : checks) {
    if (misses(check, side)) logs.push_back(check.log_ratio);
  }
  if (2 * logs.size() < checks.size()) return std::nullopt;
  const double chance = chance_of(logs.size(), checks.size(), side == 0 ? 2 * miss_rate : miss_rate);
  if (chance > largest_chance) return std::nullopt;
  std::ranges::sort(logs);
  return Drift{checks.size(), logs.size(), side, std::exp(logs[logs.size() / 2]), chance};
}

std::optional<Drift> latest_drift(std::span<const Check> checks) {
  std::optional<Drift> rarest;
  for (const int side : {1, -1, 0}) {
    const auto fresh = checks.last(std::min(checks.size(), fresh_runs));
    const size_t missed =
        std::ranges::count_if(fresh, [&](const Check& check) { return misses(check, side); });
    if (2 * missed < fresh_runs) continue;
    for (size_t runs = 1; runs <= std::min(checks.size(), watched_runs); ++runs) {
      const std::optional<Drift> drift = drift_in(checks.last(runs), side);
      if (drift && (!rarest || drift->chance < rarest->chance)) rarest = drift;
    }
  }
  return rarest;
}

}  // namespace perfcast::forecast
