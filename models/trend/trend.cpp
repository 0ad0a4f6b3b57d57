#include "models/trend/trend.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "models/trend/exponents.h"
#include "models/trend/solver.h"

namespace perfcast::models {
namespace {

// Bends trade off against the constant and the exponents, so chance ones spoil extrapolation. They must save
// this much deviance beyond what the BIC asks.
constexpr double bends_cost = 10;
constexpr double least_spare_runs = 5;

double growing_seconds(const Trend& trend, RowView row, std::vector<double>* slopes = nullptr) {
  const double sum = log_of_terms(trend.terms, trend.coefficients, row, slopes);
  return std::exp(std::clamp(sum, -largest_log_seconds, largest_log_seconds));
}

// The terms whose exponents are not yet known more closely than whole numbers would tell.
std::vector<size_t> open_exponents(const TrendSolution& solution, const Encoding& encoding) {
  std::vector<size_t> places;
  for (size_t place = 0; place < solution.terms.size(); ++place) {
    if (is_exponent(solution.terms[place], encoding) &&
        solution.covariance_at(place, place) > whole_deviation * whole_deviation / 4) {
      places.push_back(place);
    }
  }
  return places;
}

MultivariateNormal whole_posterior(const TrendSolution& solution, const Encoding& encoding) {
  MultivariateNormal posterior{solution.coefficients, solution.covariance};
  posterior.means.push_back(solution.constant);
  return with_whole_exponents(posterior, open_exponents(solution, encoding));
}

// The constant and the intercept do not follow the exponents in a straight line, so they are solved again.
TrendSolution settle_exponents(const TrendSolution& solution, const Dataset& sample,
                               const Encoding& encoding) {
  const std::vector<size_t> places = open_exponents(solution, encoding);
  if (places.empty()) return solution;
  const MultivariateNormal posterior = whole_posterior(solution, encoding);
  std::vector<Term> terms = solution.terms;
  for (const size_t place : places) terms[place] = fixed(terms[place], posterior.means[place]);
  return solve_from(solution, sample, std::move(terms));
}

// Bends keep a shape that the terms lack from distorting their coefficients. The surface then takes their
// place.
std::optional<TrendSolution> solve_with_bends(const TrendSolution& straight, const Dataset& sample,
                                              const Encoding& encoding) {
  std::vector<Term> terms = straight.terms;
  for (Term& bend : bend_terms(sample, encoding)) terms.push_back(std::move(bend));
  if (terms.size() == straight.terms.size()) return std::nullopt;
  TrendSolution bent = solve_from(straight, sample, std::move(terms));
  // Bends that take nearly all the freedom pass through every run, noise and all.
  if (bent.freedom + least_spare_runs > static_cast<double>(sample.size())) return std::nullopt;
  const double cost = bends_cost + std::log(sample.size()) * std::max(0.0, bent.freedom - straight.freedom);
  if (bent.deviance + cost >= straight.deviance) return std::nullopt;
  return bent;
}

}  // namespace

double Trend::unbent_seconds(RowView row) const { return constant + growing_seconds(*this, row); }

double Trend::log_seconds(RowView row) const { return std::log(unbent_seconds(row)) + surface.value(row); }

double Trend::leverage(RowView row) const {
  std::vector<double> slopes;
  const double growing = growing_seconds(*this, row, &slopes);
  for (double& slope : slopes) slope *= growing / (constant + growing);
  slopes.push_back(1 / (constant + growing));
  double sum = 0;
  for (size_t a = 0; a < slopes.size(); ++a) {
    for (size_t b = 0; b < slopes.size(); ++b)
      sum += slopes[a] * covariance[a * slopes.size() + b] * slopes[b];
  }
  return std::max(sum, 0.0);
}

Trend fit_trend(const Dataset& sample, const Encoding& encoding, const std::vector<Term>& terms) {
  const TrendSolution straight = solve(sample, terms);
  const std::optional<TrendSolution> bent = solve_with_bends(straight, sample, encoding);
  const TrendSolution solution = settle_exponents(bent.value_or(straight), sample, encoding);
  Trend trend{.terms = terms,
              .coefficients = solution.coefficients,
              .constant = solution.constant,
              .noise = solution.noise,
              .covariance = whole_posterior(straight, encoding).covariance};
  trend.coefficients.resize(terms.size());
  for (double& value : trend.covariance) value /= straight.noise * straight.noise;

  Dataset errors = sample;
  for (Observation& run : errors) run.log_seconds -= trend.log_seconds(run.row);
  trend.surface = fit_surface(errors, encoding, bent.has_value());
  return trend;
}

}  // namespace perfcast::models
