// A term is major or minor, and the evidence chooses. One narrow prior for all would flatten the exponent of
// the size along with those of the knobs that do little.
#include "models/trend/shrinkage.h"

#include <algorithm>

#include "models/trend/solver.h"

namespace perfcast::models {
namespace {

// With more, the runs decide each coefficient whatever its prior.
constexpr size_t ample_runs_per_term = 4;
// A few parameters are mostly sizes, which are all major, and the fewest runs leave some to spare.
constexpr size_t fewest_shrunk_terms = 6;
// Of a minor term's coefficient: doubling its input changes the time by about a fifth.
constexpr double minor_deviation = 0.3;
// In -2 log odds. Of many parameters, about one in four is major.
constexpr double major_cost = 2;
constexpr int shrinkage_sweeps = 3;
// A sweep costs the fourth power of the terms. With more, they are all major or all minor.
constexpr size_t most_swept_terms = 32;

struct Priors {
  std::vector<Term> terms;
  double score = 0;
};

Priors scored_priors(const Dataset& sample, std::vector<Term> terms) {
  const auto major =
      std::ranges::count_if(terms, [](const Term& term) { return term.deviation > minor_deviation; });
  const double score = -2 * solve(sample, terms).log_evidence + major_cost * static_cast<double>(major);
  return {std::move(terms), score};
}

// Turns one term at a time from major to minor or back, while that helps.
Priors swept(const Dataset& sample, const std::vector<Term>& start, const std::vector<Term>& major) {
  Priors best = scored_priors(sample, start);
  for (int sweep = 0; sweep < shrinkage_sweeps && major.size() <= most_swept_terms; ++sweep) {
    const double before = best.score;
    for (size_t index = 1; index < major.size(); ++index) {
      std::vector<Term> terms = best.terms;
      terms[index].deviation =
          terms[index].deviation > minor_deviation ? minor_deviation : major[index].deviation;
      if (Priors other = scored_priors(sample, std::move(terms)); other.score < best.score)
        best = std::move(other);
    }
    if (best.score == before) break;
  }
  return best;
}

}  // namespace

std::vector<Term> with_shrinkage(const Dataset& sample, const std::vector<Term>& terms) {
  if (terms.size() < fewest_shrunk_terms || sample.size() >= ample_runs_per_term * terms.size()) return terms;
  std::vector<Term> minor = terms;
  for (Term& term : std::span(minor).subspan(1)) term.deviation = minor_deviation;
  // Two terms may matter only together, so the search starts from both ends.
  return std::ranges::min(swept(sample, terms, terms), swept(sample, minor, terms), {}, &Priors::score).terms;
}

}  // namespace perfcast::models
