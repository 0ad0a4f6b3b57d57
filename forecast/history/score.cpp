#include "forecast/history/score.h"

#include <algorithm>
#include <ranges>

#include "base/normal.h"
#include "base/statistics.h"

namespace perfcast::forecast {
namespace {

constexpr size_t most_scores = 30;
// The forecast's own word counts as so many scores, for its median and for its width.
constexpr double weight_of_median = 0.5;
constexpr double weight_of_width = 3;
constexpr double least_deviation = 0.005;
constexpr double least_width_ratio = 0.5;
// With fewer scores, no miss can be told from the rule, so the interval holds each.
constexpr size_t ample_scores = 10;
// A run that takes less than this of the least that was expected has found nothing to do.
constexpr double least_share = 0.25;
// One that takes this many times the most had other input.
constexpr double most_ratio = 20;
constexpr double limit_margin = 1.05;

// Of the logarithm, on the side of the miss.
double deviation_of(const Forecast& forecast, double miss) {
  const Interval& raw = forecast.raw;
  return std::max(std::abs(std::log((miss > 0 ? raw.high : raw.low) / raw.median)) /
                      base::normal_margin(forecast.confidence),
                  least_deviation);
}

}  // namespace

TrackRecord track_record(std::span<const Score> scores) {
  TrackRecord record;
  std::vector<double> misses;
  for (const Score& score : scores) {
    if (!score.forecast.is_complete) {
      ++record.lower_bounds;
      record.false_bounds += score.miss() > 0;
      continue;
    }
    misses.push_back(std::abs(score.miss()));
    record.inside += score.is_inside();
    record.beyond_limit += score.seconds > score.forecast.given.limit;
  }
  record.forecasts = misses.size();
  if (!misses.empty()) record.median_miss = base::median(misses);
  return record;
}

Calibrated calibrate(const Forecast& forecast, std::span<const Score> scores) {
  const Interval& raw = forecast.raw;
  std::vector<const Score*> alike;
  std::vector<double> misses;
  for (const Score& score : std::views::reverse(scores)) {
    if (forecast.basis.empty() || score.forecast.basis != forecast.basis || score.forecast.is_busy ||
        score.seconds < least_share * score.forecast.raw.low ||
        score.seconds > most_ratio * score.forecast.raw.high || alike.size() == most_scores)
      continue;
    alike.push_back(&score);
    misses.push_back(std::log(score.seconds / score.forecast.raw.median));
  }
  if (alike.empty()) return {raw};
  const auto count = static_cast<double>(alike.size());
  const double bias = base::median(misses) * count / (count + weight_of_median);
  // A narrow interval that was missed says little of how much to stretch a wide one, so the excess is added.
  double squares = weight_of_width;
  double excess = 0;
  for (size_t i = 0; i < alike.size(); ++i) {
    const double deviation = deviation_of(alike[i]->forecast, misses[i] - bias);
    squares += std::pow((misses[i] - bias) / deviation, 2);
    excess += (std::pow(misses[i] - bias, 2) - deviation * deviation) / count;
  }
  const double ratio = std::clamp(std::sqrt(squares / (weight_of_width + count)), least_width_ratio, 1.0);
  Interval time = raw.each(
      [&](double seconds) { return raw.median * std::exp(bias) * std::pow(seconds / raw.median, ratio); });
  if (excess > 0) time = widened(time, interval_of({{1, std::sqrt(excess)}}, forecast.confidence));
  const auto [shortest, longest] = std::ranges::minmax(misses);
  if (alike.size() < ample_scores) {
    const double margin = std::exp(base::normal_margin(forecast.confidence) * least_deviation);
    time.low = std::min(time.low, raw.median * std::exp(shortest) / margin);
    time.high = std::max(time.high, raw.median * std::exp(longest) * margin);
  }
  time.limit = std::max({time.limit, time.high, raw.limit * std::exp(std::max(bias, 0.0)),
                         limit_margin * raw.median * std::exp(longest)});
  return {time, alike.size()};
}

// The median ignores a run that met something else, but says little of a few.
Repeats repeats_from(const std::vector<double>& steps) {
  constexpr size_t fewest_for_a_median = 5;
  constexpr double median_normal_size = 0.6745;
  if (steps.empty()) return {};
  double squares = 0;
  for (const double step : steps) squares += step * step / static_cast<double>(steps.size());
  return {steps.size() < fewest_for_a_median ? std::sqrt(squares) : base::median(steps) / median_normal_size,
          steps.size()};
}

}  // namespace perfcast::forecast
