// The cost of an iteration is a level times a shape, a function of the share of the loop that is done. Each
// of a fixed set of shapes is weighed by how well it fits the counted work, and then the clock. A steady cost
// is so much the likeliest beforehand that a machine's noise does not pass for a drift.
#include "forecast/progress/pace.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <span>

namespace perfcast::forecast {
namespace {

constexpr double short_window_ratio = 2;
constexpr double latest_window_ratio = 1.25;
// A drift is sought further back, in intervals of at least this share of the iterations.
constexpr double drift_window_ratio = 40;
constexpr double shortest_interval_share = 0.12;
// A mark is used for that only where its blur is below this share of its iterations.
constexpr double largest_blur_share = 0.002;
// Load comes and goes slowly, so more intervals than this add no weight.
constexpr double most_independent_intervals = 6;
constexpr double least_clock_noise = 1e-4;
constexpr double least_work_noise = 1e-7;
// Loops that do fewer iterations in a second leave most of the time to code that is not counted.
constexpr double dense_work_per_second = 2e7;
// Iterations that differ by more than this are many, and even out.
constexpr double largest_noise_spread = 0.5;
// A pace that is carried forward wanders as a random walk: by this much for each power of e in the
// iterations.
constexpr double wander = 0.03;
// How much a first iteration differs from the others.
constexpr double first_iteration_spread = 0.25;

// An opening burst is so many times as quick as the iterations since, which agree within the second ratio.
constexpr double burst_ratio = 10;
constexpr double even_pace_ratio = 3;
constexpr double fewest_iterations_after_burst = 6;
// A burst of no more iterations may have been queued, and be yet to run at the end. CUDA queues about 1,024
// launches.
constexpr double deepest_queue = 2048;

// The cost is (1 + slope * share / power) ^ power.
struct CostShape {
  double slope = 0;
  double power = 1;
  double prior = 0;

  double at(double share) const {
    constexpr double least_cost = 1e-12;
    return std::max(std::pow(std::max(1 + slope * share / power, 0.0), power), least_cost);
  }
  double mean(double from, double to) const { return (at(from) + 4 * at((from + to) / 2) + at(to)) / 6; }
};

enum NamedShape : uint8_t { steady_cost, shrinking_row, shrinking_square };

const std::vector<CostShape>& cost_shapes() {
  static const std::vector<CostShape> shapes = [] {
    std::vector<CostShape> all = {{0, 1, 1}, {-1, 1, 0.003}, {-2, 2, 0.003}};
    constexpr double prior_of_each = 2e-5;
    constexpr int falls = 25;
    constexpr int rises = 130;
    constexpr double least_rise = 0.05;
    constexpr double rise_ratio = 1.07;
    constexpr int fine_rises = 100;  // Beyond them the cost is nearly a pure power.
    for (const double power : {1.0, 2.0}) {
      const double prior = power == 1 ? prior_of_each : prior_of_each / 4;
      for (int fall = 1; fall < falls; ++fall) all.push_back({-power * fall / falls, power, prior});
      double slope = least_rise;
      for (int rise = 0; rise < rises; ++rise, slope *= rise < fine_rises ? rise_ratio : 1.5)
        all.push_back({slope, power, prior});
    }
    return all;
  }();
  return shapes;
}

std::vector<PaceMark> drift_marks(std::span<const PaceMark> marks) {
  const double last = marks.back().iteration;
  std::vector<PaceMark> kept;
  for (size_t i = marks.size(); i-- > 0;) {
    const double iteration = marks[i].iteration;
    if (!(iteration >= std::max(1.0, last / drift_window_ratio))) break;
    const bool is_sharp = marks[i].blur <= largest_blur_share * iteration;
    const bool is_apart = kept.empty() || kept.back().iteration - iteration >=
                                              std::min(shortest_interval_share * last, 0.9 * iteration);
    if (is_sharp && is_apart && (kept.empty() || marks[i].total < kept.back().total))
      kept.push_back(marks[i]);
  }
  std::ranges::reverse(kept);
  return kept;
}

// For each interval, the logarithm of its cost over the shape's.
std::vector<double> log_levels(std::span<const PaceMark> marks, const CostShape& shape, double iterations) {
  std::vector<double> levels;
  for (size_t i = 1; i < marks.size(); ++i) {
    const PaceMark& from = marks[i - 1];
    const PaceMark& to = marks[i];
    const double cost = (to.total - from.total) / (to.iteration - from.iteration);
    levels.push_back(std::log(cost / shape.mean(from.iteration / iterations, to.iteration / iterations)));
  }
  return levels;
}

double variance_of(std::span<const double> levels) {
  const double mean = std::reduce(levels.begin(), levels.end()) / static_cast<double>(levels.size());
  double sum = 0;
  for (const double level : levels) sum += (level - mean) * (level - mean);
  return sum / static_cast<double>(levels.size());
}

// Multiplies each shape's weight by its likelihood, with level and noise unknown, and scales them to sum
// to 1.
void weigh_shapes(std::span<const PaceMark> marks, double iterations, double least_noise,
                  std::vector<double>& weights) {
  const double freedom = std::min(static_cast<double>(marks.size()) - 1, most_independent_intervals) - 1;
  for (size_t i = 0; freedom >= 1 && i < weights.size(); ++i) {
    const double noise = variance_of(log_levels(marks, cost_shapes()[i], iterations));
    weights[i] *= std::pow(noise + least_noise * least_noise, -freedom / 2);
  }
  const double sum = std::reduce(weights.begin(), weights.end());
  for (double& weight : weights) weight /= sum;
}

std::vector<double> priors_from_work(const PaceHistory& history, double iterations) {
  std::vector<double> priors;
  for (const CostShape& shape : cost_shapes()) priors.push_back(shape.prior);
  if (history.work.size() < 3) return priors;
  std::vector<double> counted = priors;
  weigh_shapes(drift_marks(history.work), iterations, least_work_noise, counted);
  // Work that merely varies, as an inner solver's does, is no better guide than the clock.
  constexpr double largest_doubt = 0.05;
  if (counted[steady_cost] > largest_doubt) return priors;
  const auto per_iteration = [](const std::vector<PaceMark>& marks) {
    return (marks.back().total - marks.front().total) / (marks.back().iteration - marks.front().iteration);
  };
  const bool dense = per_iteration(history.work) / per_iteration(history.clock) >= dense_work_per_second;
  // Dense work leaves little room for time that it does not explain.
  constexpr double trust_in_dense = 50;
  constexpr double trust_in_sparse = 0.3;
  const double trust = dense ? trust_in_dense : trust_in_sparse;
  for (size_t i = 0; i < priors.size(); ++i) {
    if (i != steady_cost) priors[i] += trust * counted[i];
  }
  // Panels that run out with the loop are those of a factorisation, whose update is left to a library.
  constexpr double trust_in_panels = 5;
  if (!dense)
    priors[shrinking_square] += trust_in_panels * (counted[shrinking_row] + counted[shrinking_square]);
  return priors;
}

// The marks from the latest one that leaves a window of that ratio, but without a first iteration if it can.
std::span<const PaceMark> pace_window(std::span<const PaceMark> clock, double ratio) {
  size_t from = 0;
  while (from + 2 < clock.size() &&
         (clock[from + 1].iteration * ratio <= clock.back().iteration ||
          (clock[from].iteration == 0 && clock.back().iteration >= clock[from + 1].iteration + 1)))
    ++from;
  return clock.subspan(from);
}

double log_level(std::span<const PaceMark> clock, double ratio, const CostShape& shape, double iterations) {
  const auto window = pace_window(clock, ratio);
  return log_levels(std::vector{window.front(), window.back()}, shape, iterations).front();
}

// A level that has moved one way through ever later windows, as under a schedule, is not likely to move back.
double level_of(std::span<const PaceMark> clock, const CostShape& shape, double iterations) {
  const double longer = log_level(clock, pace_window_ratio, shape, iterations);
  const double shorter = log_level(clock, short_window_ratio, shape, iterations);
  const double latest = log_level(clock, latest_window_ratio, shape, iterations);
  if ((shorter - longer) * (latest - shorter) <= 0) return std::exp((shorter + longer) / 2);
  // A leap in the latest window alone is likelier a burst of load.
  const double step = std::abs(shorter - longer);
  return std::exp(shorter + std::clamp(latest - shorter, -step, step) / 2);
}

// The marks that come ahead of the true pace, as when a resumed job races through the steps that it has done,
// or a host fills a device's queue. One interval may hold some of each.
size_t opening_burst(std::span<const PaceMark> clock) {
  const auto pace = [&](size_t from, size_t to) {
    return (clock[to].total - clock[from].total) / (clock[to].iteration - clock[from].iteration);
  };
  if (clock.size() < 4) return 0;
  const size_t last = clock.size() - 1;
  const double latest = pace(last - 1, last);
  size_t first = last - 1;
  while (first > 0 && std::abs(std::log(pace(first - 1, first) / latest)) < std::log(even_pace_ratio))
    --first;
  if (first == 0 || first + 2 > last) return 0;
  const size_t end = std::max<size_t>(first - 1, 1);
  const bool is_burst = burst_ratio * std::max(pace(0, end), pace(end - 1, end)) < pace(first, last) &&
                        clock[first].iteration * pace_window_ratio > clock[last].iteration &&
                        clock[last].iteration - clock[first].iteration >= fewest_iterations_after_burst;
  return is_burst ? first : 0;
}

// The same where the later items are uneven too, so that only longer stretches can be compared.
size_t uneven_burst(std::span<const PaceMark> clock) {
  const PaceMark& start = clock.front();
  const PaceMark& last = clock.back();
  const auto first =
      std::ranges::lower_bound(clock, std::lerp(start.total, last.total, 0.25), {}, &PaceMark::total);
  if (first == clock.begin() || clock.end() - first < 4) return 0;
  const double early = (first->total - start.total) / (first->iteration - start.iteration);
  const double late = (last.total - first->total) / (last.iteration - first->iteration);
  return burst_ratio * early < late ? first - clock.begin() : 0;
}

PaceOutlook follow_even_pace(const PaceHistory& history, double iterations, double confidence) {
  std::vector<double> weights = priors_from_work(history, iterations);
  const std::vector<PaceMark> marks = drift_marks(history.clock);
  weigh_shapes(marks, iterations, least_clock_noise, weights);
  const size_t likeliest = std::ranges::max_element(weights) - weights.begin();

  const double done = history.clock.back().iteration;
  const CostShape& best = cost_shapes()[likeliest];
  const double noise =
      marks.size() < 3 ? unmeasured_deviation : std::sqrt(variance_of(log_levels(marks, best, iterations)));
  const double spread =
      std::hypot(wander * std::sqrt(std::log(iterations / std::max(done, 1.0)) + 1),
                 std::min(noise, largest_noise_spread), first_iteration_spread / std::max(done, 1.0));
  std::vector<MixtureComponent> mixture;
  for (size_t i = 0; i < weights.size(); ++i) {
    const CostShape& shape = cost_shapes()[i];
    mixture.push_back(
        {level_of(history.clock, shape, iterations) * shape.mean(done / iterations, 1) * (iterations - done),
         spread, weights[i]});
  }
  return {interval_of(std::move(mixture), confidence),
          level_of(history.clock, best, iterations) * best.at(done / iterations), weights[steady_cost] < 0.5};
}

}  // namespace

double recent_pace(const std::vector<PaceMark>& clock) {
  const CostShape& steady = cost_shapes()[steady_cost];
  return std::exp(
      (log_level(clock, pace_window_ratio, steady, 1) + log_level(clock, short_window_ratio, steady, 1)) / 2);
}

std::optional<double> transient_factor(const std::vector<PaceMark>& clock, double iterations) {
  constexpr size_t windows = 4;
  constexpr double least_change = 0.12;     // over all of them
  constexpr double largest_relapse = 0.03;  // from one to the next
  std::vector<double> paces;                // their logarithms, the latest first
  for (auto to = clock.rbegin(); paces.size() < windows;) {
    const auto from = std::find_if(to, clock.rend(),
                                   [&](const PaceMark& mark) { return 2 * mark.iteration <= to->iteration; });
    if (from == clock.rend() || from->iteration < 1 || from->total >= to->total) return std::nullopt;
    paces.push_back(std::log((to->total - from->total) / (to->iteration - from->iteration)));
    to = from;
  }
  const double way = paces.front() > paces.back() ? 1 : -1;
  // A warm-up in the first window alone is over.
  if (way * (paces[0] - paces[3]) < least_change || way * (paces[0] - paces[2]) < least_change / 2)
    return std::nullopt;
  for (size_t i = 1; i < windows; ++i) {
    if (way * (paces[i - 1] - paces[i]) < -largest_relapse) return std::nullopt;
  }
  const double power = (paces[0] - paces[2]) / std::log(4);
  const double done = clock.back().iteration;
  return std::pow((iterations + done) / 2 / done, power);
}

PaceOutlook follow_pace(const PaceHistory& history, double iterations, double confidence) {
  size_t first = opening_burst(history.clock);
  if (first == 0 && history.has_unlike_items) first = uneven_burst(history.clock);
  if (first == 0) return follow_even_pace(history, iterations, confidence);
  const double burst = history.clock[first].iteration;
  PaceHistory since{{history.clock.begin() + static_cast<ptrdiff_t>(first), history.clock.end()}};
  for (PaceMark& mark : since.clock) mark.iteration -= burst;
  PaceOutlook outlook = follow_even_pace(since, iterations - burst, confidence);
  if (burst <= deepest_queue) {
    for (double* end : {&outlook.seconds.high, &outlook.seconds.limit}) *end += burst * outlook.pace;
  }
  return outlook;
}

}  // namespace perfcast::forecast
