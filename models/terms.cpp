#include "models/terms.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace perfcast::models {
namespace {

using Shape = Factor::Shape;

// Prior deviations, in log seconds for a unit of the term.
constexpr double intercept_deviation = 1e3;
constexpr double exponent_deviation = 3;  // run times rarely grow faster than a fourth power
constexpr double switch_deviation = 1;
constexpr double fixed_deviation = 1e-5;
constexpr double first_bend_deviation = 0.1;  // only where learning starts

// A number with more distinct values is a quantity; one with fewer may be a code for a choice.
constexpr size_t most_levels = 16;
// Fitting costs the cube of this. A kind of bend that does not fit in is left out.
constexpr size_t most_bends = 200;

enum Family : size_t { curvature = 1, pairs, first_levels };

std::set<double> find_levels(const Sample& sample, size_t column) {
  std::set<double> levels;
  for (const Observation& observation : sample) {
    if (!std::isnan(observation.row[column])) levels.insert(observation.row[column]);
    if (levels.size() > most_levels) break;
  }
  return levels;
}

Term bend(std::vector<Factor> factors, size_t family) {
  return {.factors = std::move(factors), .deviation = first_bend_deviation, .family = family};
}

std::vector<Term> pair_terms(const std::vector<Factor>& factors, const Encoding& encoding) {
  std::vector<Term> terms;
  for (const Factor& a : factors) {
    for (const Factor& b : factors) {
      if (encoding.columns[a.column].domain < encoding.columns[b.column].domain)
        terms.push_back(bend({a, b}, pairs));
    }
    if (terms.size() > most_bends) break;
  }
  return terms;
}

}  // namespace

double Factor::value(RowView row) const {
  const double x = row[column];
  if (std::isnan(x)) return 0;
  switch (shape) {
    case Shape::bounded:
      return std::clamp(x / at, -1.0, 1.0);
    case Shape::step:
      return x > at ? 1 : 0;
    case Shape::level:
      return x == at ? 1 : 0;
    case Shape::line:
      break;
  }
  return x;
}

double Term::value(RowView row) const {
  double product = 1;
  for (const Factor& factor : factors) product *= factor.value(row);
  return product;
}

Factor bounded_factor(size_t column, const Encoding& encoding) {
  const Column& described = encoding.columns[column];
  return {column, Shape::bounded, described.kind == Column::Kind::number ? described.reach : 1};
}

Term intercept_term() { return {.deviation = intercept_deviation}; }

Term free_term(const Factor& factor, const Encoding& encoding) {
  const bool is_power =
      factor.shape == Shape::line && encoding.columns[factor.column].kind == Column::Kind::number;
  return {.factors = {factor}, .deviation = is_power ? exponent_deviation : switch_deviation};
}

Term fixed_term(size_t column, double exponent) {
  return {.factors = {{column}}, .mean = exponent, .deviation = fixed_deviation};
}

std::vector<Term> bend_terms(const Sample& sample, const Encoding& encoding) {
  std::vector<Factor> factors;
  std::vector<Term> square_terms;
  std::vector<Term> level_terms;
  for (size_t column = 0; column < encoding.columns.size(); ++column) {
    const std::set<double> levels = find_levels(sample, column);
    if (levels.size() < 2) continue;
    factors.push_back(bounded_factor(column, encoding));
    if (levels.size() > 2) square_terms.push_back(bend({factors.back(), factors.back()}, curvature));
    if (levels.size() <= 3 || levels.size() > most_levels) continue;
    for (const double level : levels)
      level_terms.push_back(bend({{column, Shape::level, level}}, first_levels + column));
  }
  std::vector<Term> terms;
  for (const std::vector<Term>& kind : {square_terms, pair_terms(factors, encoding), level_terms}) {
    if (terms.size() + kind.size() <= most_bends) terms.insert(terms.end(), kind.begin(), kind.end());
  }
  return terms;
}

}  // namespace perfcast::models
