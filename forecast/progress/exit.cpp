// The distance between the sides, or between their logarithms, shrinks at some rate in each iteration. A few
// laws for that rate are fitted to the latest readings, weighed by their fit, and run forward to distance 0.
#include "forecast/progress/exit.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <optional>
#include <span>

namespace perfcast::forecast {
namespace {

// Laws are fitted to the last seven eighths of the iterations, as the first ones are a transient.
constexpr double exit_window_ratio = 8;
// Readings closer than this share of the iterations add only the noise of their phase.
constexpr double closest_reading_share = 0.08;
constexpr size_t fewest_readings = 4;
// Neighbouring rates are not independent, so more than these add no weight.
constexpr double most_independent_rates = 6;
// No real loop follows a law exactly, so one is ruled out only by a misfit of several times the best one's.
constexpr double telling_misfit_ratio = 4;
// Of all movement, what must be towards the bound. A value that only wanders seldom does as well.
constexpr double least_directness = 0.6;
// The chance that a changing rate levels off, each time the iterations double.
constexpr double levelling_chance = 0.06;
// The spread of the iterations left grows by this and by a law's misfit, for each power of e by which they
// outnumber those seen.
constexpr double spread_per_reach = 0.03;
constexpr double most_iterations = 1e15;

struct Distance {
  double iteration = 0;
  double left = 0;
};

struct Closing {
  double from = 0;
  double to = 0;
  double rate = 0;
};

enum class RateScale { plain, logarithm, reciprocal };

// The rate, on some scale, is a line in some function of the iteration.
struct RateLaw {
  double (*abscissa)(double iteration);
  bool is_curved;  // a mean over an interval is that at the logarithmic mean of its ends, not in its middle
  RateScale scale;
  // Against 1 for a constant rate.
  double prior_for_steps;
  double prior_for_decay;
};

constexpr std::array<RateLaw, 5> rate_laws{{
    // A time step that grows steadily.
    {[](double k) { return k; }, false, RateScale::plain, 1, 0.05},
    // A transient that fades.
    {[](double k) { return 1 / k; }, true, RateScale::plain, 0.15, 0.3},
    // A step that is a power of the iteration.
    {[](double k) { return std::log(k); }, true, RateScale::logarithm, 0.1, 0.05},
    // A step that grows by a factor.
    {[](double k) { return k; }, false, RateScale::logarithm, 0.1, 0.02},
    // A residual that is a power of the iteration, wherever that is counted from, as in Jacobi's first phase.
    {[](double k) { return k; }, true, RateScale::reciprocal, 0.01, 0.2},
}};

double onto(RateScale scale, double rate) {
  return scale == RateScale::plain ? rate : scale == RateScale::logarithm ? std::log(rate) : 1 / rate;
}

struct FittedLaw {
  std::function<double(double iteration)> rate_at;
  double misfit = 0;
  double prior = 0;
};

bool is_whole_number(double value) { return value == std::trunc(value); }

int side_of(const ExitReading& reading) {
  return static_cast<int>(reading.cursor > reading.bound) - static_cast<int>(reading.cursor < reading.bound);
}

std::vector<ExitReading> latest_readings(std::span<const ExitReading> readings) {
  const double last = readings.back().iteration;
  std::vector<ExitReading> kept;
  for (size_t i = readings.size(); i-- > 0;) {
    const ExitReading& reading = readings[i];
    if (i > 0 && readings[i - 1].iteration == reading.iteration) continue;
    const double apart = std::min(closest_reading_share * last, reading.iteration / 2);
    if (!kept.empty() && kept.back().iteration - reading.iteration < apart) continue;
    if (kept.size() >= fewest_readings && reading.iteration * exit_window_ratio < last) break;
    kept.push_back(reading);
  }
  std::ranges::reverse(kept);
  return kept;
}

// How far the points lie from the line through the first and the last, over the way between those.
double crookedness(std::span<const Distance> points) {
  const Distance& first = points.front();
  const double way = first.left - points.back().left;
  double furthest = 0;
  for (const Distance& point : points) {
    const double share = (point.iteration - first.iteration) / (points.back().iteration - first.iteration);
    furthest = std::max(furthest, std::abs(first.left - share * way - point.left));
  }
  return furthest / std::abs(way);
}

std::optional<double> counted_to(std::span<const Distance> points, bool whole) {
  const double iterations = points.back().iteration - points.front().iteration;
  const double step = (points.front().left - points.back().left) / iterations;
  if (points.size() < (whole ? 2U : 3U) || step <= 0) return std::nullopt;
  // A counter may be read a moment before or after the iterations are.
  constexpr double lag_share = 1e-3;
  constexpr double most_lag_share = 0.1;
  constexpr double rounding = 1e-7;
  const double allowed = whole ? std::min(1 / iterations, most_lag_share) + lag_share : rounding;
  if (crookedness(points) > allowed) return std::nullopt;
  constexpr double nearly_whole = 1e-3;
  return points.back().iteration + std::ceil(points.back().left / step - nearly_whole);
}

bool closes_steadily(std::span<const Distance> points) {
  double movement = 0;
  for (size_t i = 1; i < points.size(); ++i) movement += std::abs(points[i].left - points[i - 1].left);
  return points.size() >= fewest_readings &&
         points.front().left - points.back().left > least_directness * movement;
}

class ClosingLaws {
 public:
  explicit ClosingLaws(std::span<const Distance> points)
      : now_(points.back()),
        span_(now_.iteration - points.front().iteration),
        mean_rate_((points.front().left - now_.left) / span_) {
    for (size_t i = 1; i < points.size(); ++i) {
      const auto& [from, before] = points[i - 1];
      const auto& [to, after] = points[i];
      closings_.push_back({from, to, (before - after) / (to - from)});
    }
  }

  // Of the iterations left.
  std::vector<MixtureComponent> mixture(Approach approach) const {
    const double misfit = misfit_of([&](const Closing&) { return mean_rate_; });
    std::vector<MixtureComponent> all = {
        component(now_.iteration + now_.left / mean_rate_, misfit, evidence(misfit, 1))};
    const bool always_closes = std::ranges::all_of(closings_, [](const Closing& c) { return c.rate > 0; });
    std::vector<FittedLaw> laws;
    for (const RateLaw& law : rate_laws) {
      if (!always_closes && law.scale != RateScale::plain) continue;
      laws.push_back(fit(law));
      laws.back().prior = approach == Approach::converging ? law.prior_for_decay : law.prior_for_steps;
    }
    const double best = std::ranges::min(laws, {}, &FittedLaw::misfit).misfit;
    const auto tempered = [&](double own) {
      return evidence(std::hypot(own, telling_misfit_ratio * best), 2);
    };
    for (const FittedLaw& law : laws)
      run_forward(law.rate_at, law.misfit,
                  law.prior * evidence(best, 2) * tempered(law.misfit) / tempered(best), all);
    return all;
  }

 private:
  double share_of(const Closing& closing) const { return (closing.to - closing.from) / span_; }

  double misfit_of(const auto& fitted) const {
    constexpr double least_misfit = 1e-6;
    double squares = 0;
    for (const Closing& closing : closings_)
      squares += share_of(closing) * std::pow((closing.rate - fitted(closing)) / mean_rate_, 2);
    return std::hypot(std::sqrt(squares), least_misfit);
  }

  // The likelihood of a law, where neither its parameters nor the noise are known.
  double evidence(double misfit, double parameters) const {
    return std::pow(misfit, parameters - std::min<double>(closings_.size(), most_independent_rates));
  }

  MixtureComponent component(double end, double misfit, double weight) const {
    end = std::min(end, most_iterations);
    const double spread = std::hypot(misfit, (spread_per_reach + misfit) * std::log(end / now_.iteration));
    return {end - now_.iteration, spread, weight};
  }

  FittedLaw fit(const RateLaw& law) const {
    const auto place = [&](const Closing& c) {
      return law.is_curved ? (c.to - c.from) / std::log(c.to / c.from) : (c.from + c.to) / 2;
    };
    const auto ordinate = [&](const Closing& c) { return onto(law.scale, c.rate); };
    double mean_x = 0;
    double mean_y = 0;
    for (const Closing& closing : closings_) {
      mean_x += share_of(closing) * law.abscissa(place(closing));
      mean_y += share_of(closing) * ordinate(closing);
    }
    double variance = 0;
    double covariance = 0;
    for (const Closing& closing : closings_) {
      const double x = law.abscissa(place(closing)) - mean_x;
      variance += share_of(closing) * x * x;
      covariance += share_of(closing) * x * (ordinate(closing) - mean_y);
    }
    const auto rate_at = [=](double iteration) {
      const double y = mean_y + covariance / variance * (law.abscissa(iteration) - mean_x);
      return law.scale == RateScale::logarithm ? std::exp(y) : onto(law.scale, y);
    };
    return {rate_at, misfit_of([&](const Closing& closing) { return rate_at(place(closing)); })};
  }

  // Adds a component for each point at which the rate may level off, and one for its going on.
  void run_forward(const auto& rate_at, double misfit, double weight,
                   std::vector<MixtureComponent>& all) const {
    constexpr int strides_per_doubling = 16;
    const double growth = std::exp2(1.0 / strides_per_doubling);
    Distance at = now_;
    double rate = rate_at(now_.iteration) > 0 ? rate_at(now_.iteration) : mean_rate_;
    for (int stride = 1; at.iteration < most_iterations; ++stride) {
      const double iterations = at.iteration * (growth - 1);
      const double next_rate = rate_at(at.iteration + iterations / 2);
      // A job is meant to end, so a rate that would die away levels off instead.
      if (!std::isfinite(next_rate) || next_rate < rate / 2) break;
      rate = next_rate;
      if (rate * iterations >= at.left) break;
      at = {at.iteration + iterations, at.left - rate * iterations};
      if (stride % strides_per_doubling != 0) continue;
      all.push_back(component(at.iteration + at.left / rate, misfit, weight * levelling_chance));
      weight *= 1 - levelling_chance;
    }
    all.push_back(component(at.iteration + at.left / rate, misfit, weight));
  }

  Distance now_;
  double span_;
  double mean_rate_;
  std::vector<Closing> closings_;
};

Exit extrapolated(Approach approach, std::span<const Distance> points, double confidence) {
  std::vector<Distance> from_one(points.begin(), points.end());
  for (Distance& point : from_one) ++point.iteration;  // Laws in its logarithm have no iteration 0.
  const Interval left = interval_of(ClosingLaws(from_one).mixture(approach), confidence);
  // The iteration in which the sides meet is finished, which takes half of one more on average.
  return {approach, left + (points.back().iteration + 0.5), approach == Approach::converging};
}

Exit guessed(Approach approach, std::span<const Distance> points, bool decays) {
  const Distance& last = points.back();
  const double rate = (points.front().left - last.left) / (last.iteration - points.front().iteration);
  return {approach, exactly(rate > 0 ? std::min(last.iteration + last.left / rate, most_iterations) : 0),
          decays};
}

Exit follow_latest(std::span<const ExitReading> readings, double confidence) {
  const bool whole = std::ranges::all_of(readings, is_whole_number, &ExitReading::cursor);
  const bool above = side_of(readings.back()) > 0;
  // A count, such as of the points that changed their cluster, may decay to 0.
  const double offset = whole ? 0.5 : 0;
  const bool has_logs = above && std::ranges::all_of(readings, [&](const ExitReading& reading) {
                          return reading.bound + offset > 0;
                        });
  std::vector<Distance> gaps;
  std::vector<Distance> ratios;
  for (const auto& [iteration, cursor, bound] : readings) {
    gaps.push_back({iteration, std::abs(bound - cursor)});
    if (has_logs) ratios.push_back({iteration, std::log((cursor + offset) / (bound + offset))});
  }
  const bool is_tolerance = has_logs && !whole;
  const bool is_early = !whole && (has_logs || !above) && readings.size() < fewest_readings;
  if (readings.size() < 2) return {is_early ? Approach::early : Approach::none};
  if (std::ranges::all_of(gaps, [&](const Distance& gap) { return gap.left == gaps.front().left; }))
    return {is_tolerance ? Approach::unclear : Approach::none};
  // Over a short way a slow decay is nearly straight too.
  const bool decays =
      has_logs && (is_tolerance || readings.size() > 2) && crookedness(ratios) < crookedness(gaps);
  if (const auto iterations = counted_to(gaps, whole); iterations && !decays)
    return {Approach::counted, exactly(*iterations)};
  if (is_early) return guessed(Approach::early, has_logs ? ratios : gaps, has_logs);
  if (is_tolerance || decays) {
    if (closes_steadily(ratios)) return extrapolated(Approach::converging, ratios, confidence);
    return is_tolerance ? guessed(Approach::unclear, ratios, true) : Exit{};
  }
  // A residual never falls to a tolerance of 0.
  if ((above && !whole) || !closes_steadily(gaps)) return {};
  return extrapolated(Approach::stepped, gaps, confidence);
}

}  // namespace

Exit follow_exit(std::vector<ExitReading> readings, double confidence) {
  if (readings.empty()) return {};
  const ExitReading last = readings.back();
  if (std::ranges::all_of(readings,
                          [&](const ExitReading& reading) { return reading.cursor == last.cursor; })) {
    const bool bound_moves = readings.front().bound != last.bound;
    for (ExitReading& reading : readings) {
      if (bound_moves) std::swap(reading.cursor, reading.bound);
    }
  }
  size_t first = readings.size() - 1;
  while (first > 0 && side_of(readings[first - 1]) == side_of(readings.back())) --first;
  // A loop that goes on after its sides have crossed, as with `||`, has another exit.
  if (first > 0 && readings[first].iteration == last.iteration) return {Approach::met};
  return follow_latest(latest_readings(std::span(readings).subspan(first)), confidence);
}

}  // namespace perfcast::forecast
