#include "models/trend.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "models/solver.h"

namespace perfcast::models {
namespace {

// Bends trade off against the constant and the exponents, so chance ones spoil extrapolation. They must save
// this much deviance, and so much more for each coefficient that they use.
constexpr double bends_cost = 6;
constexpr double bend_cost = 2;

// Loops nest, so most exponents are whole numbers, give or take what caches add.
constexpr double whole_odds = 2;
constexpr double whole_deviation = 0.03;

// Keeps every time and ratio finite, whatever the inputs.
constexpr double largest_log_seconds = 200;

double sum_of_terms(const Trend& trend, RowView row) {
  double sum = 0;
  for (size_t term = 0; term < trend.terms.size(); ++term)
    sum += trend.coefficients[term] * trend.terms[term].value(row);
  return std::clamp(sum, -largest_log_seconds, largest_log_seconds);
}

// The odds that an exponent is whole, against one that lies anywhere between two whole numbers.
double odds_of_whole(const Solution& solution, size_t term) {
  const double variance = solution.covariance_at(term, term) + whole_deviation * whole_deviation;
  const double miss = solution.coefficients[term] - std::round(solution.coefficients[term]);
  return whole_odds * std::exp(-miss * miss / (2 * variance)) / std::sqrt(2 * std::numbers::pi * variance);
}

// Short, noisy runs tell a constant from a higher exponent only roughly. Drawing exponents to whole numbers,
// the surest first, settles that wherever the data does not object.
Solution with_whole_exponents(Solution solution, const Sample& sample, const Encoding& encoding) {
  std::vector<size_t> open;
  for (size_t index = 0; index < solution.terms.size(); ++index) {
    const Term& term = solution.terms[index];
    // A prior adds nothing to an exponent that is already known more closely than that.
    if (term.is_line() && encoding.is_logarithm(term.factors[0].column) &&
        solution.covariance_at(index, index) > whole_deviation * whole_deviation / 4) {
      open.push_back(index);
    }
  }
  while (!open.empty()) {
    const size_t surest =
        std::ranges::max(open, {}, [&](size_t term) { return odds_of_whole(solution, term); });
    if (odds_of_whole(solution, surest) < 1) break;
    std::erase(open, surest);
    std::vector<Term> terms = solution.terms;
    terms[surest].mean = std::round(solution.coefficients[surest]);
    terms[surest].deviation = whole_deviation;
    solution = solve_from(solution, sample, std::move(terms));
  }
  return solution;
}

}  // namespace

double Trend::log_seconds(RowView row) const {
  return std::log(constant + std::exp(sum_of_terms(*this, row)));
}

double Trend::leverage(RowView row) const {
  const double growing = std::exp(sum_of_terms(*this, row));
  std::vector<double> slopes;
  for (size_t term = 0; term < plain_terms; ++term)
    slopes.push_back(terms[term].value(row) * growing / (constant + growing));
  slopes.push_back(1 / (constant + growing));
  double sum = 0;
  for (size_t a = 0; a < slopes.size(); ++a) {
    for (size_t b = 0; b < slopes.size(); ++b)
      sum += slopes[a] * covariance[a * slopes.size() + b] * slopes[b];
  }
  return std::max(sum, 0.0);
}

Trend fit_trend(const Sample& sample, const Encoding& encoding, const std::vector<Term>& plain) {
  const Solution straight = solve(sample, plain);
  Solution solution = with_whole_exponents(straight, sample, encoding);
  Trend trend{.plain_terms = plain.size(), .covariance = solution.covariance};
  for (double& value : trend.covariance) value /= solution.noise * solution.noise;
  // Where the fit found no constant, none is added to the shortest runs, and so neither is its uncertainty.
  if (solution.constant == 0) {
    const size_t size = plain.size() + 1;
    for (size_t a = 0; a < size; ++a) {
      for (size_t b = 0; b < size; ++b) {
        trend.covariance[a * size + b] -= solution.covariance_at(a, size - 1) *
                                          solution.covariance_at(size - 1, b) / solution.covariance.back() /
                                          (solution.noise * solution.noise);
      }
    }
  }

  std::vector<Term> terms = plain;
  for (Term& bend : bend_terms(sample, encoding)) terms.push_back(std::move(bend));
  if (terms.size() > plain.size()) {
    const Solution bent = solve_from(straight, sample, std::move(terms));
    if (bent.deviance + bends_cost + bend_cost * (bent.freedom - straight.freedom) < straight.deviance) {
      solution = with_whole_exponents(bent, sample, encoding);
    }
  }
  trend.terms = std::move(solution.terms);
  trend.coefficients = std::move(solution.coefficients);
  trend.constant = solution.constant;
  trend.noise = solution.noise;
  return trend;
}

}  // namespace perfcast::models
