// The search proposes on a linearised problem; each proposal is then solved in full, and the lowest
// penalised deviance wins.
#include "models/trend/selection.h"

#include <algorithm>
#include <cmath>

#include "models/trend/law.h"
#include "models/trend/search.h"
#include "models/trend/shrinkage.h"
#include "models/trend/solver.h"

namespace perfcast::models {
namespace {

// The second round knows the start-up constant and the outliers that the first one found.
constexpr int search_rounds = 2;
// Only the estimates that do best alone get a search for their corrections, which is the slow part.
constexpr size_t most_estimates = 2;
constexpr int most_selection_steps = 3;
// With fewer runs to spare, some threshold always happens to fit what the terms leave.
constexpr size_t runs_per_term_for_steps = 3;
// A blend that is nearly all of one part is no better than that part alone.
constexpr double least_blend = 0.1;

struct Proposal {
  std::vector<Term> given;  // not searched for; the intercept first
  std::vector<Pick> picks;
  TrendSolution solution;
  double score = 0;
};

class TermSelection {
 public:
  TermSelection(const Dataset& sample, const Encoding& encoding, const Candidates& candidates)
      : sample_(sample), encoding_(encoding), candidates_(candidates), search_(sample, candidates.lines) {}

  // A cliff may pass for an exponential, so powers with steps stay in the contest.
  Proposal all_columns() const {
    std::vector<Term> terms{intercept_term()};
    for (size_t column = 0; column < encoding_.columns.size(); ++column) {
      terms.push_back(free_term({column}, encoding_));
    }
    const TrendSolution powers = solve(sample_, with_shrinkage(sample_, terms));
    const TrendSolution curved = with_exponentials(powers, sample_, encoding_);
    Proposal best = with_steps_or_sum(with_best_anchor(curved.terms));
    if (!std::ranges::equal(curved.terms, powers.terms, {}, &Term::factors, &Term::factors)) {
      if (Proposal stepped = with_steps(with_best_anchor(powers.terms)); !stepped.picks.empty())
        keep_better(best, std::move(stepped));
    }
    return best;
  }

  // An estimate may get an exponent of exactly 1.
  Proposal with_best_anchor(const std::vector<Term>& terms) const {
    Proposal best = solved(terms, {});
    double least_deviance = best.score + std::log(sample_.size());
    for (const size_t column : candidates_.estimates) {
      std::vector<Term> anchored = terms;
      anchored[column + 1] = fixed_term(column, 1);
      if (Proposal proposal = solved(anchored, {}); proposal.score < least_deviance) {
        least_deviance = proposal.score;
        best = std::move(proposal);
      }
    }
    return best;
  }

  Proposal few_columns() const {
    std::vector<Proposal> estimates;
    estimates.reserve(candidates_.estimates.size());
    for (const size_t column : candidates_.estimates) {
      estimates.push_back(solved({intercept_term(), fixed_term(column, 1)}, {}));
    }
    std::ranges::sort(estimates, {}, &Proposal::score);
    estimates.resize(std::min(estimates.size(), most_estimates));

    const Proposal powers = with_lines(solved({intercept_term()}, {}));
    Proposal best = powers;
    for (const Proposal& estimate : estimates) {
      keep_better(best, with_lines(estimate));
      keep_better(best, blend(powers, estimate.given[1].factors[0].column));
    }
    return best;
  }

  // A curve may pass for a few steps, and a step for a curve, so a second summand is tried with and without.
  Proposal with_steps_or_sum(const Proposal& product) const {
    const Proposal stepped = with_steps(product);
    Proposal best = stepped;
    const auto try_sums = [&](const Proposal& start) {
      for (SummedLaw& sum : find_sums(start.solution, sample_, encoding_)) {
        const double score = sum.solution.deviance + sum.cost + penalty(start.picks, sample_.size());
        keep_better(best, {start.given, start.picks, std::move(sum.solution), score});
      }
    };
    try_sums(product);
    if (!stepped.picks.empty()) try_sums(stepped);
    return best;
  }

  // The first search gives all runs one weight, as the robust fit takes those beyond a cliff for outliers.
  Proposal with_steps(Proposal best) const {
    for (int count = 0; count < most_selection_steps; ++count) {
      if (sample_.size() < runs_per_term_for_steps * best.solution.terms.size()) break;
      const Proposal before = best;
      for (const Linearised& problem : {first_linearised(sample_), before.solution.linearised}) {
        const std::optional<Pick> step = search_.best_step(problem, before.solution.terms);
        if (!step) continue;
        std::vector<Pick> picks = before.picks;
        picks.push_back(*step);
        keep_better(best, pruned(solved(before.given, picks)));
      }
      if (best.score == before.score) break;
    }
    return best;
  }

 private:
  static void keep_better(Proposal& best, Proposal other) {
    if (other.score < best.score) best = std::move(other);
  }

  // A number that some runs lack brings the columns that say what they had instead.
  void add_companions(std::vector<Term>& terms) const {
    for (size_t index = 1, end = terms.size(); index < end; ++index) {
      const size_t column = terms[index].factors[0].column;
      if (encoding_.columns[column].kind != Column::Kind::number) continue;
      for (size_t next = column + 1; next < encoding_.end_of_input(column); ++next) {
        const Term companion = free_term({next}, encoding_);
        if (std::ranges::find(terms, companion.factors, &Term::factors) == terms.end())
          terms.push_back(companion);
      }
    }
  }

  Proposal solved(const std::vector<Term>& given, const std::vector<Pick>& picks) const {
    std::vector<Term> terms = given;
    for (const Pick& pick : picks) terms.push_back(free_term(pick.factor, encoding_));
    add_companions(terms);
    TrendSolution solution = solve(sample_, terms);
    const double score = solution.deviance + penalty(picks, sample_.size());
    return {given, picks, std::move(solution), score};
  }

  Proposal pruned(const Proposal& proposal) const {
    Proposal best = proposal;
    for (size_t index = 0; index < proposal.picks.size(); ++index) {
      std::vector<Pick> others = proposal.picks;
      others.erase(others.begin() + static_cast<ptrdiff_t>(index));
      keep_better(best, solved(proposal.given, others));
    }
    return best.picks.size() == proposal.picks.size() ? best : pruned(best);
  }

  Proposal with_lines(const Proposal& start) const {
    Proposal best = start;
    Linearised problem = start.given.size() > 1 ? start.solution.linearised : first_linearised(sample_);
    for (int round = 0; round < search_rounds; ++round) {
      for (const Term& term : start.given) {
        for (size_t run = 0; run < sample_.size(); ++run)
          problem.targets[run] -= term.mean * term.value(sample_[run].row);
      }
      const std::vector<Pick> picks = search_.best_lines(problem);
      if (picks.empty() && start.given.size() > 1) break;
      const Proposal proposal = solved(start.given, picks);
      problem = proposal.solution.linearised;
      keep_better(best, pruned(proposal));
    }
    return best;
  }

  // estimate^a * powers^(1 - a). Both parts scale rightly, so noise in the estimate lowers its weight without
  // flattening the trend, as it would with an exponent fitted alone.
  Proposal blend(const Proposal& powers, size_t estimate) const {
    const TrendSolution& solution = powers.solution;
    const auto& [targets, weights] = solution.linearised;
    double total = 0, gaps = 0, gap_squares = 0, pull = 0;
    for (size_t run = 0; run < sample_.size(); ++run) {
      double sum = 0;
      for (size_t term = 0; term < solution.terms.size(); ++term) {
        sum += solution.coefficients[term] * solution.terms[term].value(sample_[run].row);
      }
      const double gap = sample_[run].row[estimate] - sum;
      if (std::isnan(gap)) continue;
      total += weights[run];
      gaps += weights[run] * gap;
      gap_squares += weights[run] * gap * gap;
      pull += weights[run] * gap * (targets[run] - sum);
    }
    const double weight = pull / (gap_squares - gaps * gaps / total);
    if (powers.picks.empty() || !(weight > least_blend && weight < 1 - least_blend)) return powers;
    return solved({intercept_term(), fixed_term(estimate, weight)}, powers.picks);
  }

  const Dataset& sample_;
  const Encoding& encoding_;
  const Candidates& candidates_;
  FactorSearch search_;
};

}  // namespace

std::vector<Term> select_terms(const Dataset& sample, const Encoding& encoding, const Candidates& candidates,
                               bool sparse) {
  const TermSelection selection(sample, encoding, candidates);
  return (sparse ? selection.with_steps(selection.few_columns()) : selection.all_columns()).solution.terms;
}

}  // namespace perfcast::models
