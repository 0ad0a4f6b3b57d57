#include "study/sweep.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "study/space/branches.h"

namespace perfcast::study {
namespace {

// A plan is for this many trials at most, chosen among so many candidates for each, and keeps its distance
// from as many earlier trials. That bounds its time at a fraction of a second.
constexpr size_t largest_plan = 500;
constexpr size_t candidates_for_each = 8;
constexpr size_t least_candidates = 400;
// A budget of time may end anywhere, so what has run must be spread at all times.
constexpr size_t plan_under_time_budget = 8;
// The gap below which two real values count as one.
constexpr double finest_gap = 0.02;

// A trial that a tuner stopped early has no value yet, but a probe would not replace its run.
bool is_done(const History& history, const Point& point) {
  const Trial* trial = history.find(point);
  return history.running().contains(point) ||
         (trial && (trial->verdict != Verdict::stopped || history.by_probes()));
}

std::vector<double> positions_of(const Space& space, const Point& point) {
  std::vector<double> positions;
  positions.reserve(point.size());
  for (size_t i = 0; i < point.size(); ++i) positions.push_back(space.parameters()[i].position_of(point[i]));
  return positions;
}

// Large where two points are close in any parameter, so that each parameter alone is covered evenly too, and
// not only the corners. This is the criterion of maximum projection designs.
double crowding(const Space& space, const std::vector<double>& a, const std::vector<double>& b,
                const std::vector<double>& gaps) {
  double product = 1;
  for (size_t i = 0; i < a.size(); ++i) {
    const double apart = space.parameters()[i].is_word() ? a[i] != b[i] : std::abs(a[i] - b[i]);
    product *= gaps[i] + apart;
  }
  return 1 / (product * product);
}

}  // namespace

Sweep::Sweep(const Space& space, const Budget& budget, std::vector<size_t> slow_to_change, uint64_t seed)
    : space_(space), budget_(budget), slow_to_change_(std::move(slow_to_change)), random_(seed) {}

std::vector<Point> Sweep::spread(size_t count, const History& history) {
  std::vector<Point> candidates =
      space_.sample(std::max(count * candidates_for_each, least_candidates), random_,
                    [&](const Point& point) { return history.has(point); });
  std::vector<double> gaps;
  for (const Parameter& parameter : space_.parameters())
    gaps.push_back(std::max(1 / parameter.count(), finest_gap));
  std::vector<std::vector<double>> positions;
  positions.reserve(candidates.size());
  for (const Point& point : candidates) positions.push_back(positions_of(space_, point));
  std::vector<double> crowded(candidates.size());
  std::vector<Point> tried;
  const auto keep_away_from = [&](const Point& point) {
    const std::vector<double> there = positions_of(space_, tried.emplace_back(point));
    for (size_t i = 0; i < crowded.size(); ++i) crowded[i] += crowding(space_, positions[i], there, gaps);
  };
  const std::vector<Trial>& trials = history.trials();
  for (const Trial& trial : std::span(trials).last(std::min(trials.size(), largest_plan)))
    keep_away_from(trial.point);
  for (const Point& point : history.running()) keep_away_from(point);
  std::vector<Point> chosen;
  while (chosen.size() < count && !candidates.empty()) {
    const auto loneliest = static_cast<std::ptrdiff_t>(std::ranges::min(
        in_neglected_branch(candidates, tried, space_.switches()), {}, [&](size_t i) { return crowded[i]; }));
    keep_away_from(chosen.emplace_back(candidates[loneliest]));
    candidates.erase(candidates.begin() + loneliest);
    positions.erase(positions.begin() + loneliest);
    crowded.erase(crowded.begin() + loneliest);
  }
  return chosen;
}

void Sweep::plan(const History& history) {
  const size_t runs = budget_.runs.value_or(SIZE_MAX);
  const bool has_time_budget = budget_.seconds || budget_.core_hours;
  std::vector<Point> points;
  if (space_.is_listed() && runs >= space_.points().size() && !has_time_budget) {
    points = space_.points();
    std::erase_if(points, [&](const Point& point) { return is_done(history, point); });
  } else if (runs > history.configurations()) {
    points = spread(
        std::min(runs - history.configurations(), has_time_budget ? plan_under_time_budget : largest_plan),
        history);
  }
  std::ranges::stable_sort(points, [&](const Point& a, const Point& b) {
    const auto differs = std::ranges::find_if(slow_to_change_, [&](size_t i) { return a[i] != b[i]; });
    return differs != slow_to_change_.end() && a[*differs] < b[*differs];
  });
  planned_.assign(points.begin(), points.end());
}

// A point stays planned until it has begun, because the loop may turn a request down for now.
std::optional<Request> Sweep::ask(const History& history) {
  while (!planned_.empty() && is_done(history, planned_.front())) planned_.pop_front();
  if (planned_.empty()) plan(history);
  return planned_.empty() ? std::nullopt : std::optional(Request{planned_.front(), "sweep"});
}

}  // namespace perfcast::study
