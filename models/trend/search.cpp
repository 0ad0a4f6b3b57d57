#include "models/trend/search.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

namespace perfcast::models {
namespace {

using Eigen::ArrayXd;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// Inputs may explain little alone and much together, as size and steps do when all runs are about equally
// long. So several paths are followed, each a few lines past its last gain.
constexpr size_t beam_width = 4;
constexpr int patience = 2;
constexpr size_t most_lines = 8;
constexpr size_t runs_per_line = 4;
// A larger exponent comes from two columns that nearly cancel, which they need not do beyond the data.
constexpr double largest_exponent = 6;
// No time repeats better than this, so a closer fit is no better.
constexpr double least_trend_noise = 0.003;
// Fewer slow runs on one side of a step may be outliers that happen to be neighbours.
constexpr Index least_side = 4;
// Of a column's squared length; with less left beside the chosen ones, it repeats them.
constexpr double least_novelty = 1e-8;

// An orthonormal basis of the chosen columns, and what it leaves of the targets.
struct ColumnProjection {
  MatrixXd basis;
  VectorXd rest;

  explicit ColumnProjection(const VectorXd& targets) : basis(targets.size(), 0), rest(targets) {}

  void add(const VectorXd& column) {
    VectorXd novel = column - basis * (basis.transpose() * column);
    if (novel.squaredNorm() <= least_novelty * column.squaredNorm()) return;
    novel.normalize();
    basis.conservativeResize(Eigen::NoChange, basis.cols() + 1);
    basis.rightCols(1) = novel;
    rest -= novel * novel.dot(rest);
  }
};

struct Path {
  std::vector<Index> places;  // among the candidates, in rising order
  double score = 0;           // deviance and penalty
};

double deviance(double squares, Index runs) {
  const auto count = static_cast<double>(runs);
  return count * std::log(std::max(squares, 0.0) / count + least_trend_noise * least_trend_noise);
}

// Grows with the number of picks, since chance fits come easier as the runs left to spare get few.
double penalty_of(double cost, size_t earlier_picks, size_t runs) {
  const auto count = static_cast<double>(runs);
  return (cost + std::log(count)) * count / std::max(1.0, count - static_cast<double>(earlier_picks) - 2);
}

ArrayXd as_array(const std::vector<double>& values) {
  return ArrayXd::Map(values.data(), std::ssize(values));
}

class LineSearch {
 public:
  LineSearch(const MatrixXd& values, const std::vector<Pick>& candidates, const Linearised& problem)
      : candidates_(candidates),
        roots_(as_array(problem.weights).sqrt()),
        columns_(roots_.asDiagonal() * values),
        lengths_(columns_.colwise().squaredNorm()),
        targets_(roots_.array() * as_array(problem.targets)),
        runs_(problem.targets.size()),
        longest_(std::min({most_lines, runs_ / runs_per_line, candidates.size()})) {}

  std::vector<Pick> best() const {
    std::vector<Index> earliest(longest_);
    std::iota(earliest.begin(), earliest.end(), 0);
    const Path found = beam_search(scored({}));
    const Path given = pruned(scored(earliest));
    if (given.places.empty() || given.places == found.places) return picks(found.places);
    return picks(std::ranges::min(found, beam_search(given), {}, &Path::score).places);
  }

 private:
  std::vector<Pick> picks(const std::vector<Index>& places) const {
    std::vector<Pick> result;
    result.reserve(places.size());
    for (const Index place : places) result.push_back(candidates_[place]);
    return result;
  }

  ColumnProjection project(const std::vector<Index>& places) const {
    ColumnProjection projection(targets_);
    projection.add(roots_);
    for (const Index place : places) projection.add(columns_.col(place));
    return projection;
  }

  Path scored(std::vector<Index> places) const {
    std::ranges::sort(places);
    const double fit = deviance(project(places).rest.squaredNorm(), targets_.size());
    return {places, fit + penalty(picks(places), runs_)};
  }

  Path pruned(const Path& path) const {
    Path best = path;
    for (const Index place : path.places) {
      std::vector<Index> others = path.places;
      std::erase(others, place);
      best = std::ranges::min(best, scored(others), {}, &Path::score);
    }
    return best.places == path.places ? best : pruned(best);
  }

  std::vector<Path> extensions(const Path& path) const {
    const ColumnProjection projection = project(path.places);
    const double squares = projection.rest.squaredNorm();
    const ArrayXd pulls = columns_.transpose() * projection.rest;
    const ArrayXd novelties =
        lengths_ - (columns_.transpose() * projection.basis).rowwise().squaredNorm().array();
    std::vector<std::pair<double, Index>> ranking;
    for (Index place = 0; place < columns_.cols(); ++place) {
      if (novelties[place] <= least_novelty * lengths_[place]) continue;
      const double exponent = pulls[place] / novelties[place];
      if (std::abs(exponent) > largest_exponent) continue;
      ranking.emplace_back(
          deviance(squares - exponent * pulls[place], targets_.size()) + candidates_[place].cost, place);
    }
    const auto last = ranking.begin() + std::min<Index>(beam_width, std::ssize(ranking));
    std::ranges::partial_sort(ranking, last);
    std::vector<Path> paths;
    for (auto entry = ranking.begin(); entry != last; ++entry) {
      std::vector<Index> places = path.places;
      places.push_back(entry->second);
      paths.push_back(scored(places));
    }
    return paths;
  }

  Path beam_search(const Path& start) const {
    Path best = start;
    std::vector<Path> beam{start};
    std::set<std::vector<Index>> visited;
    for (int idle = 0; idle < patience && !beam.empty() && beam[0].places.size() < longest_; ++idle) {
      std::vector<Path> next;
      for (const Path& path : beam) {
        for (Path& longer : extensions(path)) {
          if (visited.insert(longer.places).second) next.push_back(std::move(longer));
        }
      }
      std::ranges::sort(next, {}, &Path::score);
      next.resize(std::min(next.size(), beam_width));
      for (const Path& path : next) {
        if (Path shorter = pruned(path); shorter.score < best.score) {
          best = std::move(shorter);
          idle = -1;
        }
      }
      beam = std::move(next);
    }
    return best;
  }

  const std::vector<Pick>& candidates_;
  VectorXd roots_;  // of the weights, by which the columns and targets are scaled
  MatrixXd columns_;
  ArrayXd lengths_;
  VectorXd targets_;
  size_t runs_;
  size_t longest_;
};

}  // namespace

double penalty(const std::vector<Pick>& picks, size_t runs) {
  double sum = 0;
  for (size_t index = 0; index < picks.size(); ++index) sum += penalty_of(picks[index].cost, index, runs);
  return sum;
}

FactorSearch::FactorSearch(const Dataset& sample, const std::vector<Pick>& candidates)
    : sample_(sample),
      candidates_(candidates),
      values_(MatrixXd::Zero(std::ssize(sample), std::ssize(candidates))) {
  for (Index place = 0; place < values_.cols(); ++place) {
    std::vector<int>& runs = falling_.emplace_back();
    for (int run = 0; run < values_.rows(); ++run) {
      const double value = sample[run].row[candidates[place].factor.column];
      if (std::isnan(value)) continue;
      values_(run, place) = value;
      runs.push_back(run);
    }
    std::ranges::sort(runs, std::greater{}, [&](int run) { return values_(run, place); });
  }
}

std::vector<Pick> FactorSearch::best_lines(const Linearised& problem) const {
  return LineSearch(values_, candidates_, problem).best();
}

std::optional<Pick> FactorSearch::best_step(const Linearised& problem, const std::vector<Term>& terms) const {
  const ArrayXd roots = as_array(problem.weights).sqrt();
  const Index runs = roots.size();
  ColumnProjection projection(roots * as_array(problem.targets));
  for (const Term& term : terms) {
    VectorXd column(runs);
    for (Index run = 0; run < runs; ++run) column[run] = roots[run] * term.value(sample_[run].row);
    projection.add(column);
  }
  const MatrixXd overlaps = projection.basis.transpose() * roots.matrix().asDiagonal();
  const double squares = projection.rest.squaredNorm();

  std::optional<Pick> best;
  double best_score = INFINITY;
  for (Index place = 0; place < values_.cols(); ++place) {
    // Lowering the threshold past a run adds that run to the step's running sums.
    const std::vector<int>& order = falling_[place];
    VectorXd overlap = VectorXd::Zero(overlaps.rows());
    double length = 0, pull = 0, gain = 0, threshold = 0, thresholds = 0;
    for (Index above = 1; above + least_side <= std::ssize(order); ++above) {
      const int run = order[above - 1];
      overlap += overlaps.col(run);
      length += problem.weights[run];
      pull += roots[run] * projection.rest[run];
      const double upper = values_(run, place);
      const double lower = values_(order[above], place);
      const double novelty = length - overlap.squaredNorm();
      if (above < least_side || upper == lower || novelty <= least_novelty * length) continue;
      ++thresholds;
      if (pull * pull <= gain * novelty) continue;
      gain = pull * pull / novelty;
      threshold = (upper + lower) / 2;
    }
    if (gain == 0) continue;
    const Pick& candidate = candidates_[place];
    const double cost = candidate.cost + 2 * std::log(thresholds);
    if (const double score = deviance(squares - gain, runs) + cost; score < best_score) {
      best_score = score;
      best = {{candidate.factor.column, Factor::Shape::step, threshold}, cost};
    }
  }
  return best;
}

}  // namespace perfcast::models
