#include "tuner/race.h"

#include <algorithm>
#include <cmath>

#include "tuner/statistics.h"

namespace perfcast::tuner {
namespace {

using study::Trial;

// Strict, as the question is put after every round.
constexpr double certainty = 0.99;
constexpr size_t fewest_last_round = 6;
constexpr size_t last_round = 10;

// Of one run's cost, pooled over all entrants, with each round's common level taken out.
struct RaceNoise {
  double variance = 0;
  size_t freedom = 0;
};

RaceNoise noise_in(const std::vector<Entrant>& field, size_t rounds) {
  std::vector<double> levels(rounds);
  for (const Entrant& entrant : field) {
    for (size_t round = 0; round < rounds; ++round) levels[round] += entrant.costs[round] / field.size();
  }
  double scatter = 0;
  for (const Entrant& entrant : field) {
    std::vector<double> own(rounds);
    for (size_t round = 0; round < rounds; ++round) own[round] = entrant.costs[round] - levels[round];
    scatter += scatter_of(own);
  }
  const size_t freedom = (field.size() - 1) * (rounds - 1);
  return {scatter / static_cast<double>(freedom), freedom};
}

double mean_cost(const Entrant& entrant, size_t rounds) {
  return mean_of(std::span(entrant.costs).first(rounds));
}

}  // namespace

Entrant entrant_of(const Trial& trial, std::string_view purpose, const study::History& history,
                   const CostScale& scale) {
  Entrant entrant{&trial};
  for (size_t i = 0; i < trial.first_values; ++i) entrant.first_cost += scale.cost_of(trial.values[i]);
  entrant.first_cost /= static_cast<double>(trial.first_values);
  double seconds = trial.spent_seconds;
  size_t runs = trial.values.size();
  for (const study::Repeat& repeat : history.repeats()) {
    if (&history.trials()[repeat.trial] != &trial) continue;
    seconds -= repeat.spent_seconds;
    if (!repeat.value) continue;
    --runs;
    if (repeat.purpose == purpose) entrant.costs.push_back(scale.cost_of(*repeat.value));
  }
  entrant.run_seconds = seconds / static_cast<double>(runs);
  return entrant;
}

std::vector<double> differences(const Entrant& first, const Entrant& second) {
  std::vector<double> all(std::min(first.costs.size(), second.costs.size()));
  for (size_t round = 0; round < all.size(); ++round) all[round] = first.costs[round] - second.costs[round];
  return all;
}

bool repeats_exactly(const std::vector<Entrant>& entrants) {
  return std::ranges::all_of(entrants, [](const Entrant& entrant) {
    const std::vector<double>& values = entrant.trial->values;
    return !entrant.costs.empty() && std::ranges::min(values) == std::ranges::max(values);
  });
}

std::vector<const Trial*> due_in(size_t round, const std::vector<Entrant>& entrants) {
  std::vector<const Trial*> due;
  for (const Entrant& entrant : entrants) {
    if (entrant.costs.size() <= round) due.push_back(entrant.trial);
  }
  std::ranges::sort(due);
  if (round % 2 == 1) std::ranges::reverse(due);
  return due;
}

Race replay_race(const std::vector<Entrant>& entrants) {
  Race race{entrants};
  std::vector<Entrant>& left = race.left;
  std::erase_if(left, [](const Entrant& entrant) { return !entrant.trial->may_win(); });
  std::vector<const Trial*> crowded_out;
  const size_t most_rounds = std::clamp(entrants.size(), fewest_last_round, last_round);
  for (size_t rounds = 1; rounds <= most_rounds && left.size() > 1; ++rounds) {
    race.due = due_in(rounds - 1, left);
    race.is_between_rounds = race.due.size() == left.size();
    if (!race.due.empty()) break;
    const bool is_exact = repeats_exactly(left);
    if (rounds == 1 && !is_exact) continue;

    std::ranges::stable_sort(left, {}, [&](const Entrant& entrant) { return mean_cost(entrant, rounds); });
    const RaceNoise noise = is_exact ? RaceNoise{0, 1} : noise_in(left, rounds);
    const double margin = student_margin(certainty, noise.freedom) * std::sqrt(2 * noise.variance / rounds);
    const double worst_kept = mean_cost(left.front(), rounds) + margin;
    std::erase_if(left, [&](const Entrant& entrant) { return mean_cost(entrant, rounds) > worst_kept; });
    if (is_exact) break;
    // Each later round then costs about 1/rounds of the first two.
    const size_t room = std::max<size_t>(2, (2 * entrants.size() + rounds) / (rounds + 1));
    for (; left.size() > room; left.pop_back()) crowded_out.push_back(left.back().trial);
  }
  if (left.empty() || left.front().costs.empty()) return race;
  for (size_t i = 1; i < left.size(); ++i) race.ties.push_back(left[i].trial);
  race.ties.insert(race.ties.end(), crowded_out.rbegin(), crowded_out.rend());
  race.is_decided = race.ties.empty();
  return race;
}

}  // namespace perfcast::tuner
