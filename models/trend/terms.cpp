#include "models/trend/terms.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>
#include <set>

namespace perfcast::models {
namespace {

// Prior deviations, in log seconds for a unit of the term.
constexpr double intercept_deviation = 1e3;
constexpr double exponent_deviation = 3;  // run times rarely grow faster than a fourth power
constexpr double switch_deviation = 1;
constexpr double fixed_deviation = 1e-5;
constexpr double first_bend_deviation = 0.1;  // only where learning starts

// Keep an exponential's term finite.
constexpr double largest_plain_distance = 50;
constexpr double largest_plain_number = 1e9;
// No size is larger than 2 to this power.
constexpr double largest_logarithm = 64;

// A number with more distinct values is a quantity; one with fewer may be a code for a choice.
constexpr size_t most_levels = 16;
// Fitting costs the cube of this. A kind of bend that does not fit in is left out.
constexpr size_t most_bends = 200;

enum Family : size_t { curvature = 1, pairs, first_levels };

std::set<double> find_levels(const Dataset& sample, size_t column) {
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
    case Factor::Shape::bounded:
      return std::clamp(x / at, -1.0, 1.0);
    case Factor::Shape::step:
      return x > at ? 1 : 0;
    case Factor::Shape::level:
      return x == at ? 1 : 0;
    case Factor::Shape::plain: {
      const double held = std::clamp(x, -largest_plain_distance, largest_plain_distance);
      return at * std::expm1(held) - mirror * std::expm1(-held);
    }
    case Factor::Shape::line:
      break;
  }
  return x;
}

double Term::value(RowView row) const {
  double product = 1;
  for (const Factor& factor : factors) product *= factor.value(row);
  return product;
}

double log_of_terms(const std::vector<Term>& terms, std::span<const double> coefficients, RowView row,
                    std::vector<double>* slopes) {
  std::array<double, most_summands> sums{};
  std::array<double, most_summands> shares{};
  if (slopes != nullptr) slopes->resize(terms.size());
  for (size_t term = 0; term < terms.size(); ++term) {
    const double value = terms[term].value(row);
    sums.at(terms[term].summand) += coefficients[term] * value;
    shares.at(terms[term].summand) = 1;
    if (slopes != nullptr) (*slopes)[term] = value;
  }
  for (size_t summand = 1; summand < most_summands; ++summand) {
    if (shares[summand] == 0) continue;
    sums[0] += std::max(sums[summand], 0.0) + std::log1p(std::exp(-std::abs(sums[summand])));
    shares[summand] = 1 / (1 + std::exp(-sums[summand]));
  }
  for (size_t term = 0; slopes != nullptr && term < terms.size(); ++term)
    (*slopes)[term] *= shares[terms[term].summand];
  return sums[0];
}

std::optional<Factor> plain_factor(size_t column, const Encoding& encoding) {
  const Domain& domain = encoding.domain_of(column);
  if (std::max(domain.max, -domain.min) > largest_plain_number) return std::nullopt;
  const double middle = std::exp(encoding.columns[column].middle);
  if (domain.knee == 0) return Factor{column, Factor::Shape::plain, std::numbers::ln2 * middle};
  const double half_knee = std::numbers::ln2 * domain.knee / 2;
  return Factor{column, Factor::Shape::plain, half_knee * middle, half_knee / middle};
}

bool may_be_logarithm(size_t column, const Dataset& sample, const Encoding& encoding) {
  const Domain& domain = encoding.domain_of(column);
  if (domain.min < 0 || domain.max > largest_logarithm) return false;
  bool doubles = true;
  for (const Observation& run : sample) {
    if (std::isnan(run.row[column])) continue;
    const double number = domain.unscaled(run.row[column] + encoding.columns[column].middle);
    if (std::abs(number - std::round(number)) > 1e-6) return false;
    doubles = doubles && std::popcount(static_cast<unsigned>(std::lround(number))) <= 1;
  }
  return !doubles;
}

bool is_exponent(const Term& term, const Encoding& encoding) {
  return term.is(Factor::Shape::plain) || (term.is_line() && encoding.is_logarithm(term.factors[0].column));
}

Factor bounded_factor(size_t column, const Encoding& encoding) {
  const Column& described = encoding.columns[column];
  return {column, Factor::Shape::bounded, described.kind == Column::Kind::number ? described.reach : 1};
}

Term intercept_term() { return {.deviation = intercept_deviation}; }

Term free_term(const Factor& factor, const Encoding& encoding) {
  const bool is_power = (factor.shape == Factor::Shape::line || factor.shape == Factor::Shape::plain) &&
                        encoding.columns[factor.column].kind == Column::Kind::number;
  return {.factors = {factor}, .deviation = is_power ? exponent_deviation : switch_deviation};
}

Term fixed(Term term, double coefficient) {
  term.mean = term.start = coefficient;
  term.deviation = fixed_deviation;
  return term;
}

Term fixed_term(size_t column, double exponent) { return fixed({.factors = {{column}}}, exponent); }

std::vector<Term> bend_terms(const Dataset& sample, const Encoding& encoding) {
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
      level_terms.push_back(bend({{column, Factor::Shape::level, level}}, first_levels + column));
  }
  std::vector<Term> terms;
  for (const std::vector<Term>& kind : {square_terms, pair_terms(factors, encoding), level_terms}) {
    if (terms.size() + kind.size() <= most_bends) terms.insert(terms.end(), kind.begin(), kind.end());
  }
  return terms;
}

}  // namespace perfcast::models
