// The level and the size of the errors are integrated out, so predictions follow Student's t. Two chains draw
// the other hyperparameters, one with the source and one without, and held-out runs weigh the two.
#include "models/bridge/bridge.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>
#include <span>

#include "models/bridge/covariance.h"

namespace perfcast::models {
namespace {

using Eigen::ArrayXd;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// The prior of the errors' size is worth this many runs. With three runs, predictions then have a variance.
constexpr double prior_runs = 2;
// Its deviations in log seconds: of what a new machine changes, and of times of which nothing is known.
constexpr double usual_change = 0.15;
constexpr double usual_spread = 0.7;
constexpr double bridge_level_variance = 1e5;  // as good as unknown
// The user named the source because it is of the same program.
constexpr double source_odds = 4;
// Held-out runs are not independent, so their evidence is discounted.
constexpr double evidence_share = 0.7;
constexpr double half_slope_odds = 0.3;
// Runs for which the source gives times as close as this, such as repeats of one job, cannot test its slope.
constexpr double least_testing_range = 0.2;
// A lighter chain would slow predictions, and flatten them beyond the trained range.
constexpr double least_weight = 0.1;

// A step costs the cube of the runs. The hyperparameters are few, so these find them.
constexpr size_t most_chain_runs = 80;
constexpr double chain_steps = 1200;
constexpr double burn_in_share = 0.3;
constexpr double own_settings_moved = 3;
// Each draw is factorised whenever the model is loaded. With more runs the draws differ less.
constexpr size_t most_draws = 32;
constexpr size_t runs_in_all_draws = 1200;
constexpr size_t questions_at_once = 128;

// Each pair once, in the order of a lower triangle's columns.
Pairs pairs_among(const BridgeLayout& layout, std::span<const BridgePoint> places) {
  PointPairs pairs;
  for (size_t a = 0; a < places.size(); ++a) {
    for (size_t b = a; b < places.size(); ++b) pairs.emplace_back(&places[a], &places[b]);
  }
  return {layout, pairs};
}

double prior_mean(const BridgeLayout& layout, const Draw& draw, const BridgePoint& place) {
  return draw.uses_source ? place.source - (1 - draw.slope) * held_source(layout, place) : 0;
}

bool test_the_source(std::span<const BridgePoint> places) {
  const auto [low, high] = std::ranges::minmax_element(places, {}, &BridgePoint::source);
  return high->source - low->source >= least_testing_range;
}

// One draw, given the runs.
struct DrawFit {
  Eigen::LLT<MatrixXd> factors;
  VectorXd weights;
  double level = 0;
  double squares = 0;  // of the errors, the prior's included
  double freedom = 0;
  double log_evidence = -INFINITY;

  DrawFit(const BridgeLayout& layout, const Pairs& pairs, std::span<const BridgePoint> places,
          const std::vector<double>& log_seconds, const Draw& draw) {
    const Index count = std::ssize(places);
    const std::vector<double> covariances = pairs.covariances(draw);
    MatrixXd covariance(count, count);
    VectorXd targets(count);
    for (Index a = 0, pair = 0; a < count; ++a) {
      for (Index b = a; b < count; ++b) covariance(b, a) = covariances[pair++] + bridge_level_variance;
      covariance(a, a) += noise_of(draw);
      targets[a] = log_seconds[a] - prior_mean(layout, draw, places[a]);
    }
    level = targets.mean();
    targets.array() -= level;
    factors.compute(covariance);
    weights = factors.solve(targets);
    const double usual = draw.uses_source
                             ? std::hypot(usual_change, layout.error, (1 - draw.slope) * layout.spread)
                             : usual_spread;
    squares = prior_runs * usual * usual + weights.dot(targets);
    freedom = prior_runs + static_cast<double>(count) - 1;
    if (factors.info() != Eigen::Success) return;
    log_evidence = prior_runs * std::log(usual) - factors.matrixLLT().diagonal().array().log().sum() -
                   freedom / 2 * std::log(squares);
  }
};

// The standard library's distributions differ between its makers.
class PortableRandom {
 public:
  explicit PortableRandom(uint64_t seed) : bits_(seed) {}
  size_t below(size_t count) { return bits_() % count; }
  double uniform() { return (static_cast<double>(bits_() >> 11) + 0.5) * 0x1p-53; }
  double normal() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

 private:
  std::mt19937_64 bits_;
};

// Every move keeps the prior, so the evidence alone decides whether it is taken.
Draw moved(Draw draw, PortableRandom& random) {
  const auto turn = [&](size_t setting) {
    const double angle = random.uniform() * std::numbers::pi / 2;
    draw.settings[setting] = std::cos(angle) * draw.settings[setting] + std::sin(angle) * random.normal();
  };
  const size_t shared = shared_settings();
  const size_t own = draw.settings.size() - shared;
  const size_t choice = random.below(own > 0 ? 2 * shared + 1 : shared + 1);
  if (choice < shared) {
    turn(choice);
  } else if (choice > shared) {
    for (int count = 0; count < own_settings_moved; ++count) turn(shared + random.below(own));
  } else if (draw.uses_source) {
    draw.slope = random.uniform() * (1 + half_slope_odds) < 1 ? 1 : 0.5;
  }
  return draw;
}

// Metropolis's algorithm.
std::vector<Draw> draw_chain(const BridgeLayout& layout, std::span<const BridgePoint> places,
                             const std::vector<double>& log_seconds, bool uses_source, uint64_t seed) {
  const size_t wanted = std::clamp<size_t>(runs_in_all_draws / places.size(), 1, most_draws);
  places = places.first(std::min(places.size(), most_chain_runs));
  const Pairs pairs = pairs_among(layout, places);
  const bool is_tested = test_the_source(places);
  PortableRandom random(seed);
  Draw draw{std::vector<double>(count_settings(layout)), uses_source, uses_source ? 1.0 : 0.0};
  double log_evidence = -INFINITY;
  std::vector<Draw> draws;
  for (int step = 0; draws.size() < wanted; ++step) {
    Draw next = moved(draw, random);
    if (!is_tested) next.slope = draw.slope;
    const double offered = DrawFit(layout, pairs, places, log_seconds, next).log_evidence;
    if (offered > log_evidence + std::log(random.uniform())) {
      draw = std::move(next);
      log_evidence = offered;
    }
    const double done = (step / chain_steps - burn_in_share) / (1 - burn_in_share);
    if (done * static_cast<double>(wanted) >= static_cast<double>(draws.size() + 1)) draws.push_back(draw);
  }
  return draws;
}

// Sums over a mixture.
struct Moments {
  double weight = 0;
  double first = 0;
  double second = 0;

  void add(double share, const Guess& guess) {
    weight += share;
    first += share * guess.log_seconds;
    second += share * (guess.variance + guess.log_seconds * guess.log_seconds);
  }
  Guess guess() const {
    const double mean = first / weight;
    return {mean, std::max(second / weight - mean * mean, 1e-12)};
  }
};

// Each run as predicted by the runs of other groups.
struct HeldOutRuns {
  std::vector<Guess> guesses;
  ArrayXd log_densities;
};

HeldOutRuns hold_out(const DrawFit& posterior, const std::vector<double>& log_seconds,
                     const std::vector<size_t>& groups) {
  const Index count = posterior.weights.size();
  const MatrixXd precision = posterior.factors.solve(MatrixXd::Identity(count, count));
  HeldOutRuns runs{{}, ArrayXd(count)};
  for (Index first = 0, size = 0; first < count; first += size) {
    size = std::count(groups.begin() + first, groups.end(), groups[first]);
    const MatrixXd covariance = Eigen::LLT<MatrixXd>(MatrixXd(precision.block(first, first, size, size)))
                                    .solve(MatrixXd::Identity(size, size));
    const VectorXd errors = covariance * posterior.weights.segment(first, size);
    const double squares =
        std::max(posterior.squares - errors.dot(posterior.weights.segment(first, size)), 1e-12);
    const double freedom = posterior.freedom - static_cast<double>(size);
    for (Index run = 0; run < size; ++run) {
      const double width = squares * covariance(run, run);
      runs.guesses.push_back({log_seconds[first + run] - errors[run], width / std::max(freedom - 2, 1.0)});
      runs.log_densities[first + run] =
          -std::log(width) / 2 - (freedom + 1) / 2 * std::log1p(errors[run] * errors[run] / width);
    }
  }
  return runs;
}

// The draws have seen the held-out run too. Weighing each by the inverse of that run's density undoes this.
HeldOutRuns hold_out(const std::vector<HeldOutRuns>& draws) {
  const Index count = draws.front().log_densities.size();
  HeldOutRuns runs{{}, ArrayXd(count)};
  for (Index run = 0; run < count; ++run) {
    double least = INFINITY;
    for (const HeldOutRuns& draw : draws) least = std::min(least, draw.log_densities[run]);
    Moments moments;
    for (const HeldOutRuns& draw : draws)
      moments.add(std::exp(least - draw.log_densities[run]), draw.guesses[run]);
    runs.guesses.push_back(moments.guess());
    runs.log_densities[run] = least - std::log(moments.weight);
  }
  return runs;
}

double weight_of_source(double log_ratio) {
  const double weight = 1 / (1 + std::exp(-evidence_share * log_ratio) / source_odds);
  return weight < least_weight ? 0 : weight > 1 - least_weight ? 1 : weight;
}

}  // namespace

struct Bridge::State {
  BridgeLayout layout;
  std::vector<BridgePoint> places;
  std::vector<Draw> draws;
  std::vector<DrawFit> posteriors;
};

Bridge::Bridge(BridgeLayout layout, std::vector<BridgePoint> places, const std::vector<double>& log_seconds,
               std::vector<Draw> draws) {
  State state{std::move(layout), std::move(places), std::move(draws)};
  const Pairs pairs = pairs_among(state.layout, state.places);
  for (const Draw& draw : state.draws)
    state.posteriors.emplace_back(state.layout, pairs, state.places, log_seconds, draw);
  state_ = std::make_shared<const State>(std::move(state));
}

const BridgeLayout& Bridge::layout() const { return state_->layout; }

const std::vector<Draw>& Bridge::draws() const { return state_->draws; }

std::vector<Guess> Bridge::predict(const std::vector<BridgePoint>& places) const {
  const Index runs = std::ssize(state_->places);
  std::vector<Guess> guesses;
  for (size_t first = 0; first < places.size(); first += questions_at_once) {
    const auto asked = std::span(places).subspan(first, std::min(questions_at_once, places.size() - first));
    const Index count = std::ssize(asked);
    PointPairs listed;
    for (const BridgePoint& place : asked) {
      for (const BridgePoint& run : state_->places) listed.emplace_back(&place, &run);
    }
    for (const BridgePoint& place : asked) listed.emplace_back(&place, &place);
    const Pairs pairs(state_->layout, listed);
    std::vector<Moments> mixtures(count);
    for (size_t index = 0; index < state_->draws.size(); ++index) {
      const Draw& draw = state_->draws[index];
      const DrawFit& posterior = state_->posteriors[index];
      const std::vector<double> covariances = pairs.covariances(draw);
      const MatrixXd across = MatrixXd::Map(covariances.data(), runs, count).array() + bridge_level_variance;
      const MatrixXd explained = posterior.factors.matrixL().solve(across);
      for (Index at = 0; at < count; ++at) {
        const double left =
            covariances[runs * count + at] + bridge_level_variance - explained.col(at).squaredNorm();
        mixtures[at].add(draw.weight, {prior_mean(state_->layout, draw, asked[at]) + posterior.level +
                                           across.col(at).dot(posterior.weights),
                                       (std::max(left, 0.0) + noise_of(draw)) * posterior.squares /
                                           (posterior.freedom - 2)});
      }
    }
    for (const Moments& mixture : mixtures) guesses.push_back(mixture.guess());
  }
  return guesses;
}

BridgeFit fit_bridge(const BridgeLayout& layout, const std::vector<BridgePoint>& places,
                     const std::vector<double>& log_seconds, const std::vector<size_t>& groups,
                     uint64_t seed) {
  const Pairs pairs = pairs_among(layout, places);
  const auto chain = [&](bool uses_source) {
    const std::vector<Draw> draws = draw_chain(layout, places, log_seconds, uses_source, seed);
    std::vector<HeldOutRuns> held_out;
    held_out.reserve(draws.size());
    for (const Draw& draw : draws)
      held_out.push_back(hold_out(DrawFit(layout, pairs, places, log_seconds, draw), log_seconds, groups));
    return std::pair(draws, hold_out(held_out));
  };
  const auto [draws_with, with] = chain(true);
  const bool is_tested = test_the_source(places);
  const auto [draws_without, without] = is_tested ? chain(false) : std::pair(std::vector<Draw>(), with);

  // Repeats say the same thing again, so together they count as one run.
  ArrayXd gains = with.log_densities - without.log_densities;
  for (Index run = 0; run < gains.size(); ++run)
    gains[run] /= static_cast<double>(std::ranges::count(groups, groups[run]));
  BridgeFit fit{.source_weight = is_tested ? weight_of_source(gains.sum()) : 1};
  for (const std::vector<Draw>* draws : {&draws_with, &draws_without}) {
    for (Draw draw : *draws) {
      draw.weight = draw.uses_source ? fit.source_weight : 1 - fit.source_weight;
      if (draw.weight > 0) fit.draws.push_back(std::move(draw));
    }
  }
  for (Index run = 0; run < gains.size(); ++run) {
    const auto repeats = static_cast<double>(std::ranges::count(groups, groups[run]));
    const double weight = weight_of_source(gains.sum() - repeats * gains[run]);
    Moments mixture;
    mixture.add(weight, with.guesses[run]);
    mixture.add(1 - weight, without.guesses[run]);
    fit.held_out.push_back(mixture.guess());
  }
  return fit;
}

}  // namespace perfcast::models
