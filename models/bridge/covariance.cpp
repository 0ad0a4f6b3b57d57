// These priors are part of model format 2, as a draw is stored in deviations from them.
//
// What a new machine may change: the slope in the source's log time and a curve in it, the weight of the
// source's bends and of its start-up, each input's exponent, single values of an input, and a smooth rest
// that varies along the inputs that the source's own surface varies along.
#include "models/bridge/covariance.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "models/gp/kernel.h"

namespace perfcast::models {
namespace {

struct LogNormalPrior {
  double mean;  // of the logarithm
  double deviation;
};

enum Shared : size_t {
  noise,
  slope,
  curve,
  bends,
  start_up,
  lines,
  powers,
  levels,
  rest,
  stretches,
  jumps,
  alike
};
enum Own : size_t { own_size, own_stretch, own_jump, own_count };

// A size's prior is wide enough for each change to be absent, or to be the only one.
constexpr double size_deviation = 2;
constexpr double length_deviation = 1;
constexpr double own_deviation = 1.5;  // of an input's settings around the shared ones

// In the order of Shared. The sizes are of the order of 1, and larger for simple changes than for intricate
// ones.
constexpr std::array<LogNormalPrior, alike + 1> shared_priors = {{
    {-2.5, size_deviation},  // noise
    {-1, size_deviation},    // slope
    {-2, size_deviation},    // curve
    {-1, size_deviation},    // bends
    {0, size_deviation},     // start_up
    {-1, size_deviation},    // lines: exponents of the whole time
    {-1, size_deviation},    // powers: exponents of the work alone
    {-1.5, size_deviation},  // levels
    {-0.5, size_deviation},  // rest
    {0, length_deviation},   // stretches
    {0, length_deviation},   // jumps
    {-3, size_deviation},    // alike: the source's log seconds as an axis of the rest
}};

// Where the source says nothing; as a Surface starts.
constexpr double usual_stretch = 0.135;
constexpr double usual_jump = 0.05;
// How far an input's priors move from the usual towards the source's, on a logarithmic scale.
constexpr double borrowed_lengths = 0.5;
constexpr double borrowed_share = 0.5;
// An input that did nothing on the old machine may matter on the new one.
constexpr double least_share = 0.01;
// The whole effect of an input that the source lacks is left to the bridge, not only a change in it.
constexpr double new_input_size = 10;
constexpr double edge_spreads = 3;
constexpr double least_bridge_noise = 1e-5;  // keeps the covariance positive definite
constexpr double same_number = 1e-9;

double value_of(const Draw& draw, Shared setting) {
  return std::exp(shared_priors[setting].mean + shared_priors[setting].deviation * draw.settings[setting]);
}

double borrowed(double usual, double of_source, double share) {
  return of_source > 0 ? usual * std::pow(of_source / usual, share) : usual;
}

struct AxisComparison {
  double square = 0;   // of the gap within the trained range, which spans 2
  double product = 0;  // goes on beyond the range only where the source has no trend to do so
  bool differs = false;
};

AxisComparison compare(const BridgeAxis& axis, const FeatureRow& a, const FeatureRow& b) {
  AxisComparison comparison;
  size_t column = axis.first;
  if (axis.reach > 0) {
    const double x = std::isnan(a[column]) ? 0 : a[column] / axis.reach;
    const double y = std::isnan(b[column]) ? 0 : b[column] / axis.reach;
    const double held_x = std::clamp(x, -1.0, 1.0);
    const double held_y = std::clamp(y, -1.0, 1.0);
    comparison = {(held_x - held_y) * (held_x - held_y), axis.is_new ? x * y : held_x * held_y,
                  std::abs(x - y) > same_number};
    ++column;
  }
  bool other_word = false;
  for (; column < axis.last; ++column) {
    other_word |= a[column] != b[column];
    comparison.product += a[column] * b[column];
  }
  return {comparison.square + (other_word ? 2 : 0), comparison.product, comparison.differs || other_word};
}

void add_term(std::vector<double>& sums, double weight, const std::vector<double>& terms, size_t term) {
  const double* values = &terms[term * sums.size()];
#pragma omp simd
  for (size_t pair = 0; pair < sums.size(); ++pair) sums[pair] += weight * values[pair];
}

}  // namespace

size_t shared_settings() { return shared_priors.size(); }

size_t count_settings(const BridgeLayout& layout) {
  return shared_priors.size() + own_count * layout.axes.size();
}

double held_source(const BridgeLayout& layout, const BridgePoint& place) {
  return std::clamp(place.source - layout.centre, -edge_spreads * layout.spread,
                    edge_spreads * layout.spread);
}

double noise_of(const Draw& draw) { return value_of(draw, noise) + least_bridge_noise; }

Pairs::Pairs(const BridgeLayout& layout, const PointPairs& pairs)
    : layout_(layout),
      count_(pairs.size()),
      gaps_(count_ * (2 * layout.axes.size() + 1)),
      products_(count_ * 2 * layout.axes.size()),
      work_products_(count_ * layout.axes.size()),
      source_products_(count_ * 4) {
  for (size_t pair = 0; pair < count_; ++pair) {
    const BridgePoint& a = *pairs[pair].first;
    const BridgePoint& b = *pairs[pair].second;
    size_t at = pair;
    for (const BridgeAxis& axis : layout.axes) {
      const AxisComparison comparison = compare(axis, a.row, b.row);
      gaps_[at] = comparison.square;
      gaps_[at + count_] = comparison.differs ? 1 : 0;
      products_[at] = comparison.product;
      products_[at + count_] = comparison.differs ? 0 : 1;
      work_products_[(at + pair) / 2] = comparison.product * (1 - a.start_up) * (1 - b.start_up);
      at += 2 * count_;
    }
    const double x = held_source(layout, a) / layout.spread;
    const double y = held_source(layout, b) / layout.spread;
    gaps_[at] = (x - y) * (x - y);
    source_products_[pair] = x * y;
    source_products_[pair + count_] = matern((x - y) * (x - y) / 4);
    source_products_[pair + 2 * count_] = a.bends * b.bends / (layout.spread * layout.spread);
    source_products_[pair + 3 * count_] = a.start_up * b.start_up;
  }
}

std::vector<double> Pairs::covariances(const Draw& draw) const {
  std::vector<double> sums(count_);
  std::vector<double> squares(count_);
  const double even_share = 1 / static_cast<double>(layout_.axes.size());
  const double trust = draw.uses_source ? 1 : 0;
  for (size_t index = 0; index < layout_.axes.size(); ++index) {
    const BridgeAxis& axis = layout_.axes[index];
    const auto own = [&](Own setting) {
      return std::exp(own_deviation * draw.settings[shared_priors.size() + own_count * index + setting]);
    };
    const double size =
        own(own_size) * (axis.is_new && draw.uses_source
                             ? new_input_size
                             : borrowed(even_share, axis.share + least_share, trust * borrowed_share));
    const double stretch = borrowed(usual_stretch, axis.stretch, trust * borrowed_lengths) * own(own_stretch);
    const double jump = borrowed(usual_jump, axis.jump, trust * borrowed_lengths) * own(own_jump);
    add_term(sums, value_of(draw, lines) * size, products_, 2 * index);
    if (draw.uses_source) add_term(sums, value_of(draw, powers) * size, work_products_, index);
    add_term(sums, value_of(draw, levels) * size, products_, 2 * index + 1);
    add_term(squares, value_of(draw, stretches) * stretch, gaps_, 2 * index);
    add_term(squares, value_of(draw, jumps) * jump, gaps_, 2 * index + 1);
  }
  if (draw.uses_source) {
    size_t term = 0;
    for (const Shared setting : {slope, curve, bends, start_up})
      add_term(sums, value_of(draw, setting), source_products_, term++);
    add_term(squares, value_of(draw, alike), gaps_, 2 * layout_.axes.size());
  }
  const double size = value_of(draw, rest);
  for (size_t pair = 0; pair < count_; ++pair) sums[pair] += size * matern(squares[pair]);
  return sums;
}

}  // namespace perfcast::models
