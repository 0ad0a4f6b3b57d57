#include "models/trend/law.h"

#include <algorithm>
#include <cmath>

#include "models/trend/exponents.h"

namespace perfcast::models {
namespace {

// A size is often given as its logarithm, as a level of refinement or a graph's scale. Little else grows so.
constexpr double chance_for_logarithm = 0.3;
constexpr double chance_for_others = 0.003;

// Each start costs a fit, in every fold.
constexpr size_t most_sum_columns = 16;
// With so many numbers, a summand that has its own exponents follows their interactions by chance, and then
// explodes in a corner that no run has seen. So it needs the usual ten runs for each term.
constexpr size_t many_sum_columns = 6;
constexpr double runs_per_term_of_many = 10;
// Beyond the BIC's price of its coefficients. A chance summand spoils extrapolation, and a missed one is
// still among the candidate laws.
constexpr double second_summand_cost = 4;
// Of the logarithm of the summands' ratio, in the middle of the ranges.
constexpr double ratio_deviation = 5;
// How much steeper it sets out.
constexpr double first_gaps[] = {1, 2.5};
// A steeper summand is a cliff in disguise, which does not go on growing.
constexpr double steepest_summand = 4.5;

// With the chance that the term's coefficient is a whole number.
double log_evidence(const TrendSolution& solution, size_t place) {
  const MultivariateNormal posterior{{solution.coefficients[place]}, {solution.covariance_at(place, place)}};
  double odds = 0;
  for (const WeightedNormal& guess : guess_whole_exponents(posterior, {0})) odds += guess.odds;
  return std::log(odds) + solution.log_evidence;
}

std::vector<size_t> growing_terms(const TrendSolution& solution, const Encoding& encoding) {
  std::vector<size_t> places;
  for (size_t place = 1; place < solution.terms.size(); ++place) {
    const size_t column = solution.terms[place].factors[0].column;
    if (solution.terms[place].grows_with(column) && encoding.columns[column].kind == Column::Kind::number)
      places.push_back(place);
  }
  return places;
}

Term ratio_term(Term term, double start) {
  term.summand = 1;
  term.start = start;
  return term;
}

bool has_sane_exponents(const TrendSolution& sum) {
  return std::ranges::all_of(sum.terms, [&](const Term& ratio) {
    if (ratio.summand == 0 || ratio.factors.empty()) return true;
    const auto first = std::ranges::find(sum.terms, ratio.factors, &Term::factors);
    const double exponent = sum.coefficients[first - sum.terms.begin()];
    return std::max(std::abs(exponent), std::abs(exponent + ratio.start)) <= steepest_summand;
  });
}

// The second summand sets out steeper in the term at `steeper`, and as large as the first near its top. Where
// it is `apart`, it sets out free of the other terms; otherwise it shares them for good.
TrendSolution solve_sum(const TrendSolution& product, const std::vector<size_t>& growing, size_t steeper,
                        double gap, bool apart, const Dataset& sample, const Encoding& encoding) {
  std::vector<Term> terms = product.terms;
  const Term& lead = product.terms[steeper];
  double top = 0;
  for (const Observation& run : sample) top = std::max(top, lead.value(run.row));
  terms.push_back(ratio_term({.deviation = ratio_deviation}, -gap * top * (1 - 1 / (2 * gap))));
  for (const size_t place : growing) {
    if (place != steeper && !apart) continue;
    terms.push_back(ratio_term(free_term(product.terms[place].factors[0], encoding),
                               place == steeper ? gap : -product.coefficients[place]));
  }
  return solve(sample, terms);
}

}  // namespace

double chance_of_exponential(size_t column, const Dataset& sample, const Encoding& encoding) {
  return may_be_logarithm(column, sample, encoding) ? chance_for_logarithm : chance_for_others;
}

TrendSolution with_exponentials(TrendSolution powers, const Dataset& sample, const Encoding& encoding) {
  for (const size_t place : growing_terms(powers, encoding)) {
    const size_t column = powers.terms[place].factors[0].column;
    const std::optional<Factor> plain = plain_factor(column, encoding);
    // A time that falls so would vanish far too soon beyond the data.
    if (!plain || powers.coefficients[place] <= 0) continue;
    std::vector<Term> terms = powers.terms;
    terms[place] = free_term(*plain, encoding);
    TrendSolution other = solve(sample, terms);
    const double chance = chance_of_exponential(column, sample, encoding);
    // Where the two fit alike, as on two values they must, a power stays unless it is a wild one.
    const bool is_told_apart = other.deviance + std::log(sample.size()) < powers.deviance ||
                               powers.coefficients[place] > steepest_summand;
    if (is_told_apart &&
        log_evidence(other, place) + std::log(chance) > log_evidence(powers, place) + std::log1p(-chance))
      powers = std::move(other);
  }
  return powers;
}

std::vector<SummedLaw> find_sums(const TrendSolution& product, const Dataset& sample,
                                 const Encoding& encoding, std::optional<size_t> steeper_column) {
  const std::vector<size_t> growing = growing_terms(product, encoding);
  if (growing.size() > most_sum_columns) return {};
  const auto runs = static_cast<double>(std::ranges::count(sample, false, &Observation::lower_bound));
  std::vector<SummedLaw> sums;
  for (const bool apart : {false, true}) {
    const auto added = static_cast<double>(1 + (apart ? growing.size() : 1));
    const double terms = static_cast<double>(product.terms.size()) + added;
    const double spare = runs - terms - 1;
    if (spare < added || (apart ? growing.size() == 1 : steeper_column.has_value())) continue;
    if (apart && growing.size() >= many_sum_columns && runs < runs_per_term_of_many * terms) continue;
    // Chance fits come easier as the runs left to spare get few.
    const double cost =
        second_summand_cost + 2 * std::log(growing.size()) + added * std::log(runs) * runs / (spare + added);
    for (const size_t steeper : growing) {
      if (steeper_column && !product.terms[steeper].grows_with(*steeper_column)) continue;
      std::optional<TrendSolution> best;
      for (const double gap : first_gaps) {
        TrendSolution sum = solve_sum(product, growing, steeper, gap, apart, sample, encoding);
        if (has_sane_exponents(sum) && (!best || sum.log_evidence > best->log_evidence))
          best = std::move(sum);
      }
      if (best) sums.push_back({std::move(*best), cost});
    }
  }
  return sums;
}

}  // namespace perfcast::models
