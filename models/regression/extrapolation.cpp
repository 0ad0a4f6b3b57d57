#include "models/regression/extrapolation.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "models/trend/model_averaging.h"

namespace perfcast::models {
namespace {

// Each input costs about a hundred fits. The lesser drivers beyond these count as inputs that never varied.
constexpr size_t most_tabulated_inputs = 24;
// Real laws are smooth only to a percent or so, and more runs would tell laws apart by less than that.
constexpr size_t random_runs = 100;
constexpr size_t outermost_runs = 30;

// No run foretells a cliff, such as the end of a cache: its chance within a power of e, and its mean log
// size.
constexpr double cliff_hazard = 0.03;
constexpr double cliff_size = 0.35;

// Of quasi-random draws, so that twenty lie beyond the time limit.
constexpr size_t draws = 2000;
constexpr double within_deviation = 0.68;

// The runs nearest to the edge, and a random sample of the others, without the surface.
Dataset runs_for(const Dataset& sample, const Surface& surface, const Edge& edge) {
  Dataset runs = sample;
  if (runs.size() > random_runs + outermost_runs) {
    const auto inwards = [&](const Observation& run) {
      const double value = run.row[edge.column];
      return std::isnan(value) ? INFINITY : edge.upwards ? -value : value;
    };
    std::ranges::stable_sort(runs.begin() + random_runs, runs.end(), {}, inwards);
    runs.resize(random_runs + outermost_runs);
    if (std::ranges::all_of(runs, &Observation::lower_bound))
      runs.front() = *std::ranges::find(sample, false, &Observation::lower_bound);
  }
  // The surface keeps its value beyond the edge, so its shape along this input is the candidate laws' to
  // explain.
  for (Observation& run : runs) {
    FeatureRow row(run.row.begin(), run.row.end());
    if (!std::isnan(row[edge.column])) row[edge.column] = edge.value;
    run.log_seconds -= surface.value(row);
  }
  return runs;
}

// A law's log seconds, and their slopes in its coefficients and its constant.
double log_seconds_by(const std::vector<Term>& terms, const std::vector<double>& means, RowView row,
                      std::vector<double>& slopes) {
  const double growing = log_of_terms(terms, means, row, &slopes);
  const double constant = std::log(means.back());
  const double total = std::max(growing, constant) + std::log1p(std::exp(-std::abs(growing - constant)));
  for (double& slope : slopes) slope *= std::exp(growing - total);
  slopes.push_back(std::exp(-total));
  return total;
}

struct Growth {
  double mean = 0;
  double deviation = 0;
};

// In log seconds. Few runs may fit closely by luck, so a law counts as no closer than `least_noise`.
Growth growth_of(const CandidateLaw& law, RowView from, RowView to, double least_noise) {
  std::vector<double> before;
  std::vector<double> slopes;
  Growth growth{log_seconds_by(law.terms, law.posterior.means, to, slopes) -
                log_seconds_by(law.terms, law.posterior.means, from, before)};
  for (size_t place = 0; place < slopes.size(); ++place) slopes[place] -= before[place];
  double variance = 0;
  for (size_t a = 0; a < slopes.size() && !law.posterior.covariance.empty(); ++a) {
    for (size_t b = 0; b < slopes.size(); ++b)
      variance += slopes[a] * law.posterior.covariance[a * slopes.size() + b] * slopes[b];
  }
  growth.deviation = std::hypot(std::sqrt(std::max(variance, 0.0)) * std::max(1.0, least_noise / law.noise),
                                law.crossover_deviation * slopes[law.terms.size() - 1]);
  return growth;
}

class Tabulation {
 public:
  Tabulation(const Dataset& sample, const Regression::Parts& parts, const Edge& edge)
      : trend_{parts.trend.terms, {parts.trend.coefficients}, 1},
        least_noise_(parts.calibration.margin(within_deviation, {})),
        edge_(edge) {
    trend_.posterior.means.push_back(parts.trend.constant);
    const Dataset runs = runs_for(sample, parts.trend.surface, edge);
    // The other inputs decide how much of a run is start-up, so the excess is taken at both extremes.
    std::vector<FeatureRow> rows;
    for (const Observation& run : runs) {
      if (std::isnan(run.row[edge.column])) continue;
      rows.emplace_back(run.row.begin(), run.row.end())[edge.column] = edge.value;
    }
    if (rows.empty()) return;
    const auto [shortest, longest] =
        std::ranges::minmax(rows, {}, [&](const FeatureRow& row) { return parts.trend.unbent_seconds(row); });
    starts_ = {longest};
    if (shortest != longest) starts_.push_back(shortest);
    const FeatureRow inner = moved(shortest, -parts.encoding.columns[edge.column].reach / 2);
    edge_.inner = inner[edge.column];
    edge_.growth = growth_of(trend_, inner, shortest, 0).mean;
    laws_ = candidate_laws(runs, parts.encoding, parts.trend.terms, edge_);
    if (!laws_.empty()) draw();
  }

  // Empty where no law could be fitted.
  std::vector<float> quantiles() const {
    std::vector<float> table;
    for (size_t step = 0; step < Excess::distances && !laws_.empty(); ++step) {
      std::vector<std::vector<double>> sorted;
      sorted.reserve(starts_.size());
      for (const FeatureRow& start : starts_) sorted.push_back(sorted_excess(start, Excess::distance(step)));
      for (const double share : Excess::shares) {
        const auto rank = static_cast<size_t>(share * draws);
        const auto [least, most] = std::minmax(sorted.front()[rank], sorted.back()[rank]);
        table.push_back(static_cast<float>(share < 0.5 ? least : share > 0.5 ? most : (least + most) / 2));
      }
    }
    return table;
  }

 private:
  struct ExcessDraw {
    size_t law = 0;
    double deviations = 0;
    double cliff = 0;  // uniform in (0, 1); the lowest meet the first and highest cliffs
  };

  bool is_exponential() const {
    return std::ranges::any_of(trend_.terms, [&](const Term& term) {
      return term.grows_with(edge_.column) && term.is(Factor::Shape::plain);
    });
  }

  FeatureRow moved(FeatureRow row, double distance) const {
    row[edge_.column] += edge_.upwards ? distance : -distance;
    return row;
  }

  // The laws in proportion to their chances, and the rest from a Kronecker sequence.
  void draw() {
    size_t law = 0;
    double passed = laws_.front().chance;
    for (size_t index = 0; index < draws; ++index) {
      const double place = static_cast<double>(index) + 0.5;
      while (passed < place / draws && law + 1 < laws_.size()) passed += laws_[++law].chance;
      const double signed_share = 2 * std::fmod(place * std::numbers::phi, 1) - 1;
      draws_.push_back({law, std::copysign(tail_margin(std::abs(signed_share)), signed_share),
                        std::fmod(place * std::numbers::sqrt2, 1)});
    }
  }

  std::vector<double> sorted_excess(const FeatureRow& start, double distance) const {
    const FeatureRow end = moved(start, distance);
    const double expected = growth_of(trend_, start, end, 0).mean;
    std::vector<Growth> growths;
    growths.reserve(laws_.size());
    for (const CandidateLaw& law : laws_) growths.push_back(growth_of(law, start, end, least_noise_));
    // A size that is given as its logarithm has come much further than its number.
    const double size_distance = is_exponential() ? std::max(distance, expected) : distance;
    const double cliff_chance = edge_.upwards ? -std::expm1(-cliff_hazard * size_distance) : 0;
    std::vector<double> excess;
    excess.reserve(draws);
    for (const ExcessDraw& one : draws_) {
      const double cliff = one.cliff < cliff_chance ? cliff_size * std::log(cliff_chance / one.cliff) : 0;
      const auto [mean, deviation] = growths[one.law];
      double error = one.deviations * deviation;
      // Where the work fades, the uncertainty is the constant's, which adds seconds and does not multiply
      // them.
      if (!edge_.upwards && mean < 0) error = std::copysign(std::log1p(std::abs(error)), error);
      const double value = mean + error + cliff - expected;
      excess.push_back(std::fmax(std::fmin(value, largest_log_seconds), -largest_log_seconds));
    }
    std::ranges::sort(excess);
    return excess;
  }

  CandidateLaw trend_;
  double least_noise_;
  Edge edge_;
  std::vector<FeatureRow> starts_;  // at the edge
  std::vector<CandidateLaw> laws_;
  std::vector<ExcessDraw> draws_;
};

}  // namespace

std::vector<Excess> tabulate_excess(const Dataset& sample, const Regression::Parts& parts) {
  std::vector<Excess> tables;
  for (const Driver& driver : parts.drivers) {
    const auto ground = std::ranges::find(parts.grounds, driver.input, &Domain::input);
    if (ground->min == ground->max || tables.size() >= 2 * most_tabulated_inputs) continue;
    size_t column = 0;
    while (parts.encoding.domain_of(column).input != driver.input) ++column;
    const auto has_it = [&](const Term& term) { return term.grows_with(column); };
    if (parts.encoding.columns[column].kind != Column::Kind::number ||
        std::ranges::none_of(parts.trend.terms, has_it))
      continue;
    for (const bool upwards : {true, false}) {
      const double value =
          ground->scaled(upwards ? ground->max : ground->min) - parts.encoding.columns[column].middle;
      Excess table{driver.input, upwards, Tabulation(sample, parts, {column, value, upwards}).quantiles()};
      if (!table.quantiles.empty()) tables.push_back(std::move(table));
    }
  }
  return tables;
}

}  // namespace perfcast::models
