#include "tuner/search.h"

#include <algorithm>
#include <numeric>

#include "study/exploration.h"
#include "tuner/guidance.h"
#include "tuner/standings.h"

namespace perfcast::tuner {
namespace {

using study::History;
using study::Point;
using study::Trial;

// The process needs only a few random runs to start from.
constexpr size_t opening_runs = 5;
// Each is that of so many draws which has the fewest odd sizes, and then differs most from the earlier ones.
constexpr size_t opening_draws = 10;
// With a prior they are its favourites instead: the first, and then those of the next few that differ most.
constexpr size_t guided_opening_runs = 3;
constexpr size_t favourites_opened_with = 30;
// A proposal looks at a few hundred candidates. That is enough, as it climbs on from the last one's best.
constexpr size_t random_candidates = 120;
constexpr size_t leaders_searched = 3;
constexpr size_t climbs = 2;
constexpr size_t kept_runners_up = 20;

// The search needs the order among this share of the trials.
constexpr double good_share = 0.15;
// Any trial may take this many times as long as the best, and more among the first, which teach most.
constexpr double exact_margin = 1.1;
constexpr double early_margin = 2;  // divided by the number of trials
// A good trial must outlast a burst of load, and a short one the jitter of starting a process.
constexpr double noisy_margin = 1.5;
constexpr double noisy_slack_seconds = 0.1;

struct AppraisedPoint {
  Point point;
  double worth = 0;
  bool climbed_from = false;
};

// When a running trial can no longer be among the good ones. Nothing where a run's time is not what is
// minimised, or too few trials have finished to judge.
std::optional<double> cutoff_seconds(const History& history, bool noisy) {
  if (!history.goal().is_least_time_alone()) return std::nullopt;
  const std::vector<const Trial*> order = leaders(history);
  if (order.empty()) return std::nullopt;
  const auto timed = static_cast<double>(std::ssize(order) +
                                         std::ranges::count_if(history.trials(), &Trial::is_lower_bound));
  const double best = *order.front()->value * (1 + early_margin / timed);
  const double last_good = *order[std::min(static_cast<size_t>(good_share * timed), order.size() - 1)]->value;
  return std::max(noisy ? noisy_margin * best + noisy_slack_seconds : exact_margin * best, last_good);
}

// With the trials so far, summed over them.
size_t values_shared(const Point& point, const History& history) {
  size_t shared = 0;
  const auto compare = [&](const Point& other) {
    shared =
        std::inner_product(point.begin(), point.end(), other.begin(), shared, std::plus(), std::equal_to());
  };
  std::ranges::for_each(history.trials(), compare, &Trial::point);
  std::ranges::for_each(history.running(), compare);
  return shared;
}

}  // namespace

Search::Search(const study::Space& space, const SearchOptions& options)
    : space_(space),
      options_(options),
      random_(options.seed),
      surrogate_(space, options.method, options.prior) {}

std::optional<study::Request> Search::ask(const History& history) {
  std::optional<Point> point = point_owed_to_a_branch(space_, history, random_);
  const char* purpose = "search";
  const size_t opening = options_.prior != nullptr ? guided_opening_runs : opening_runs;
  if (!point && options_.method != Method::random && space_.size() > 1) {
    if (history.trials().size() >= opening && std::ranges::any_of(history.trials(), &Trial::ok)) {
      point = most_promising(history);
    } else if (options_.prior != nullptr &&
               (history.configurations() < opening || history.trials().empty())) {
      point = favourite(history);
      if (point) purpose = prior_purpose;
    } else if (history.configurations() < opening) {
      point = opening_point(history);
    }
  }
  if (!point) {
    const auto any = space_.sample(1, random_, [&](const Point& drawn) { return history.has(drawn); });
    if (any.empty()) return std::nullopt;
    point = any.front();
  }
  return study::Request{
      .point = std::move(*point),
      .purpose = purpose,
      .cutoff_seconds = options_.stop_slow ? cutoff_seconds(history, options_.noisy) : std::nullopt};
}

std::vector<Point> Search::at_random(size_t count, const History& history) {
  if (!space_.is_listed()) return space_.sample(count, random_);
  const std::vector<Point>& all = space_.points();
  if (all.size() <= count + history.configurations()) return all;
  std::vector<Point> points;
  while (points.size() < count) points.push_back(all[random_() % all.size()]);
  return points;
}

std::optional<Point> Search::opening_point(const History& history) {
  const auto draws =
      space_.sample(opening_draws, random_, [&](const Point& drawn) { return history.has(drawn); });
  if (draws.empty()) return std::nullopt;
  return std::ranges::min(draws, {}, [&](const Point& point) {
    return std::pair(surrogate_.features().odd_sizes(point), values_shared(point, history));
  });
}

std::optional<Point> Search::favourite(const History& history) const {
  std::vector<Point> choices = options_.prior->favourites();
  choices.resize(std::min(choices.size(), favourites_opened_with));
  std::erase_if(choices, [&](const Point& point) { return history.has(point); });
  if (choices.empty()) return std::nullopt;
  return std::ranges::min(choices, {}, [&](const Point& point) { return values_shared(point, history); });
}

std::vector<Point> Search::first_candidates(const History& history) {
  std::vector<Point> points = runners_up_;
  std::ranges::move(at_random(random_candidates, history), std::back_inserter(points));
  if (options_.prior != nullptr) std::ranges::copy(options_.prior->favourites(), std::back_inserter(points));
  const std::vector<const Trial*> best = leaders(history);
  for (size_t i = 0; i < std::min(best.size(), leaders_searched); ++i)
    std::ranges::move(space_.neighbours(best[i]->point, random_), std::back_inserter(points));
  return points;
}

std::optional<Point> Search::most_promising(const History& history) {
  surrogate_.learn(history);
  std::set<Point> seen;
  std::vector<AppraisedPoint> candidates;  // the most promising first
  const auto consider = [&](std::vector<Point> points) {
    std::erase_if(points,
                  [&](const Point& point) { return history.has(point) || !seen.insert(point).second; });
    const std::vector<double> worths = surrogate_.worths(points);
    for (size_t i = 0; i < points.size(); ++i) candidates.push_back({std::move(points[i]), worths[i]});
    std::ranges::stable_sort(candidates, std::greater(), &AppraisedPoint::worth);
  };
  consider(first_candidates(history));
  for (size_t climb = 0; climb < climbs; ++climb) {
    const auto start = std::ranges::find(candidates, false, &AppraisedPoint::climbed_from);
    if (start == candidates.end()) break;
    start->climbed_from = true;
    consider(space_.neighbours(start->point, random_));
  }
  runners_up_.clear();
  if (candidates.empty()) return std::nullopt;
  for (size_t i = 1; i < std::min(candidates.size(), 1 + kept_runners_up); ++i)
    runners_up_.push_back(candidates[i].point);
  return candidates.front().point;
}

}  // namespace perfcast::tuner
