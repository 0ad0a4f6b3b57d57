#include "models/trend/model_averaging.h"

#include <algorithm>
#include <cmath>

#include "models/trend/law.h"
#include "models/trend/solver.h"

namespace perfcast::models {
namespace {

// The chances that a steeper term takes over within one power of e of the input, where it is steeper by one
// power. They are judgement, checked by bench_extrapolation. A time that grows with a size may already follow
// its steepest term. One that is flat or falls has yet to show it, as start-up and communication do.
constexpr double hazard_while_growing = 0.04;
constexpr double hazard_while_flat = 0.5;
constexpr double least_growing_exponent = 0.5;
// Each further power is rarer by this, and so is any term that grows as the input shrinks.
constexpr double rarer_by_power = 0.5;
constexpr double rarer_downwards = 0.2;
// A time that shrinks in step with its input, or faster, is that of a problem's size, and hardly turns round.
constexpr double rarer_below_sizes = 0.01;
constexpr double least_size_exponent = 0.8;
// Few programs are steeper than a cube, so each power beyond it is rarer by this too.
constexpr double steepest_usual_exponent = 3;
constexpr double rarer_beyond_usual = 0.3;
constexpr int largest_gap = 3;

// Of a second summand that depends on the other inputs in its own way. Its exponents are free, which makes
// sense only where the runs show it by this much deviance.
constexpr double chance_of_sum = 0.2;
constexpr double least_sum_saving = 6;

// The steeper term's log ratio to the rest at the edge: from a thousandth, which no run could show, to
// twenty.
constexpr double least_log_ratio = -7;
constexpr double log_ratio_step = 0.75;
constexpr int log_ratio_steps = 14;

// Laws with less than this share of the likeliest one's chance cannot move a quantile.
constexpr double least_chance = 1e-5;

class LawPosterior {
 public:
  LawPosterior(const Dataset& sample, const Encoding& encoding, const Edge& edge)
      : sample_(sample), encoding_(encoding), edge_(edge) {}

  // The terms with the input read as `factor`: alone, and with each steeper term if `with_steeper`.
  void enter(std::vector<Term> terms, const Factor& factor, double chance, bool with_steeper) {
    for (Term& term : terms) {
      if (term.grows_with(edge_.column)) term.factors = {factor};
    }
    const TrendSolution alone = solve(sample_, terms);
    add(alone, std::log(chance), 0);
    for (int gap = 1; with_steeper && gap <= largest_gap; ++gap) enter_steeper(alone, factor, gap, chance);
    if (!with_steeper || std::ranges::any_of(terms, &Term::summand)) return;
    for (const SummedLaw& sum : find_sums(alone, sample_, encoding_, edge_.column)) {
      if (sum.solution.deviance + least_sum_saving < alone.deviance)
        add(sum.solution, std::log(chance * chance_of_sum), 0);
    }
  }

  std::vector<CandidateLaw> finish() && {
    if (laws_.empty()) return {};
    const double best = std::ranges::max(laws_, {}, &CandidateLaw::chance).chance;
    double total = 0;
    for (CandidateLaw& law : laws_) total += law.chance = std::exp(law.chance - best);
    std::erase_if(laws_, [](const CandidateLaw& law) { return law.chance < least_chance; });
    for (CandidateLaw& law : laws_) law.chance /= total;
    return std::move(laws_);
  }

 private:
  void enter_steeper(const TrendSolution& alone, const Factor& factor, int gap, double chance) {
    const FeatureRow at_edge(encoding_.columns.size(), edge_.value);
    const FeatureRow inside(encoding_.columns.size(), edge_.inner);
    const double exponent = edge_.growth / std::abs(factor.value(at_edge) - factor.value(inside));
    const bool has_yet_to_grow = edge_.upwards && exponent < least_growing_exponent;
    const double direction = edge_.upwards                     ? 1
                             : exponent < -least_size_exponent ? rarer_below_sizes
                                                               : rarer_downwards;
    const double hazard =
        (has_yet_to_grow ? hazard_while_flat : hazard_while_growing) * direction *
        std::pow(rarer_by_power, gap - 1) *
        std::pow(rarer_beyond_usual, std::clamp(exponent + gap - steepest_usual_exponent, 0.0, 1.0 * gap));
    const double slope = edge_.upwards ? gap : -gap;
    TrendSolution last = alone;
    for (int step = 0; step < log_ratio_steps; ++step) {
      const double log_ratio = least_log_ratio + step * log_ratio_step;
      std::vector<Term> terms = alone.terms;
      terms.push_back(fixed({.factors = {factor}, .summand = most_summands - 1}, slope));
      terms.push_back(fixed({.summand = most_summands - 1}, log_ratio - slope * factor.value(at_edge)));
      last.coefficients.resize(alone.terms.size());
      last = solve_from(last, sample_, std::move(terms));
      add(last, std::log(chance * hazard * log_ratio_step / gap), log_ratio_step / std::sqrt(12));
    }
  }

  // Until finish(), a law's chance is its logarithm.
  void add(const TrendSolution& solution, double log_prior, double crossover_deviation) {
    std::vector<size_t> exponents;
    for (size_t place = 0; place < solution.terms.size(); ++place) {
      const Term& term = solution.terms[place];
      if (term.grows_with(edge_.column) && term.summand < most_summands - 1 && is_exponent(term, encoding_))
        exponents.push_back(place);
    }
    MultivariateNormal posterior{solution.coefficients, solution.covariance};
    posterior.means.push_back(solution.constant);
    for (WeightedNormal& guess : guess_whole_exponents(posterior, exponents)) {
      const double log_chance = log_prior + std::log(guess.odds) + solution.log_evidence;
      if (!std::isfinite(log_chance)) continue;
      guess.posterior.means.back() = std::max(guess.posterior.means.back(), 0.0);
      laws_.push_back(
          {solution.terms, std::move(guess.posterior), solution.noise, log_chance, crossover_deviation});
    }
  }

  const Dataset& sample_;
  const Encoding& encoding_;
  const Edge& edge_;
  std::vector<CandidateLaw> laws_;
};

}  // namespace

std::vector<CandidateLaw> candidate_laws(const Dataset& sample, const Encoding& encoding,
                                         std::vector<Term> terms, const Edge& edge) {
  // The trend may hold this input's exponent near 0 for want of runs, which rules nothing out.
  for (Term& term : terms) {
    if (term.grows_with(edge.column)) term.deviation = free_term({edge.column}, encoding).deviation;
  }
  LawPosterior laws(sample, encoding, edge);
  const double chance = chance_of_exponential(edge.column, sample, encoding);
  laws.enter(terms, {edge.column}, 1 - chance, true);
  if (const auto plain = plain_factor(edge.column, encoding))
    laws.enter(terms, *plain, chance, edge.upwards && may_be_logarithm(edge.column, sample, encoding));
  return std::move(laws).finish();
}

}  // namespace perfcast::models
