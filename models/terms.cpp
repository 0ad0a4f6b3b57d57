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
// Fitting costs the cube of this. Trees are left to find what does not fit in.
constexpr size_t most_bends = 300;

enum Family : size_t { curvature = 1, pairs, triples, first_levels };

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

// Extends each product by each later factor of another input; nothing if that gives more than `room`.
std::vector<Term> multiply(const std::vector<Term>& products, const std::vector<Factor>& factors,
                           const Encoding& encoding, Family family, size_t room) {
  std::vector<Term> terms;
  for (const Term& product : products) {
    const size_t last_domain = encoding.columns[product.factors.back().column].domain;
    for (const Factor& factor : factors) {
      if (encoding.columns[factor.column].domain <= last_domain) continue;
      if (terms.size() == room) return {};
      terms.push_back(bend(product.factors, family));
      terms.back().factors.push_back(factor);
    }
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
      return std::abs(x - at) < 1e-9 ? 1 : 0;  // another machine's logarithm may differ in its last digit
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
  std::vector<Term> terms;
  std::vector<Term> singles;
  std::vector<Factor> factors;
  std::vector<Term> level_terms;
  for (size_t index = 0; index < encoding.columns.size(); ++index) {
    const Column& column = encoding.columns[index];
    const std::set<double> levels = find_levels(sample, index);
    if (levels.size() < 2) continue;
    const Factor factor{index, Shape::bounded, column.kind == Column::Kind::number ? column.reach : 1};
    factors.push_back(factor);
    singles.push_back(bend({factor}, curvature));
    if (levels.size() > 2) terms.push_back(bend({factor, factor}, curvature));
    if (levels.size() > 3) terms.push_back(bend({factor, factor, factor}, curvature));
    if (levels.size() <= 3 || levels.size() > most_levels) continue;
    for (const double level : levels) {
      level_terms.push_back(bend({{index, Shape::level, level}}, first_levels + index));
    }
  }
  if (terms.size() > most_bends) return {};
  const auto add = [&](const std::vector<Term>& more) {
    if (terms.size() + more.size() <= most_bends) terms.insert(terms.end(), more.begin(), more.end());
  };
  const std::vector<Term> pair_terms = multiply(singles, factors, encoding, pairs, most_bends);
  add(pair_terms);
  add(level_terms);
  add(multiply(pair_terms, factors, encoding, triples, std::min(most_bends, sample.size() / 2)));
  return terms;
}

}  // namespace perfcast::models
