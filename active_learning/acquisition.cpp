#include "active_learning/acquisition.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/bisection.h"
#include "base/normal.h"
#include "study/exploration.h"

namespace perfcast::active_learning {
namespace {

// A survey tunes the emulators and draws a new pool, which is most of the work. Steps between are updates.
constexpr size_t survey_divisor = 4;  // one is due when the trials have grown by this part
constexpr size_t most_between_surveys = 50;
// A step costs their product.
constexpr size_t target_count = 200;
constexpr size_t candidate_count = 250;

// The emulator trusts its plane, and so favours odd corners. Real programs have their cliffs there, which
// mislead a model about the rest.
constexpr double typicality_power = 1.5;
constexpr double least_chance = 0.02;
constexpr double least_seconds = 1e-12;
// Uncertainty beyond this variance of log seconds makes a run count as dearer, so that the search feels its
// way towards sizes of which it knows nothing. Less uncertainty must not keep it from where it is merely
// wrong.
constexpr double harmless_variance = 1;

// The emulator is too sure of where the fast part is not, and no run would ever correct that. So runs are
// chosen for a wider part, and with more uncertainty.
constexpr double wider_fast_share = 0.25;
constexpr double fast_variance_inflation = 2;  // a factor on its variances
// How slow a slow run is does not matter there, and one cliff would tilt the whole emulator. So it sees log
// measures at most this far above their median.
constexpr double most_above_median = 0.4;
// No error can be measured beyond the space, so this share of it, the nearest to the sizes wanted, stands in.
constexpr double larger_share = 1.0 / 3;
// Runs leave the part aimed at now and then. That bounds the sampled ones' weights, and checks the intervals
// there.
constexpr double stray_share = 0.15;

double chance_below(double edge, double mean, double variance) {
  return base::normal_cdf((edge - mean) / std::sqrt(variance));
}

// The value that so large a share of the first `count` sites are expected to stay below.
double expected_quantile(const std::vector<double>& means, const std::vector<double>& variances, size_t count,
                         double share) {
  constexpr double reach = 10;  // in log seconds, beyond any mean
  constexpr int halvings = 15;  // to about a thousandth
  const auto holds = [&](double edge) {
    double below = 0;
    for (size_t site = 0; site < count; ++site) below += chance_below(edge, means[site], variances[site]);
    return below >= share * static_cast<double>(count);
  };
  return base::bisect(std::ranges::min(means) - reach, std::ranges::max(means) + reach, holds, halvings);
}

std::optional<double> logarithm(std::optional<double> value) {
  return value ? std::optional(std::log(*value)) : std::nullopt;
}

}  // namespace

Acquisition::Acquisition(const study::Problem& problem, const Plan& plan)
    : problem_(problem),
      plan_(plan),
      random_(plan.seed),
      embedding_(problem.space, plan.hint, random_),
      measure_(embedding_,
               [this](const study::Trial& trial) {
                 return models::GpObservation{{}, emulated_measure(trial), trial.is_lower_bound()};
               }),
      spending_(embedding_,
                [this](const study::Trial& trial) {
                  // A whole run says nothing of what a probe costs, and a probe's cost is never a bound.
                  const bool tells = trial.seconds && trial.is_forecast == by_probes_;
                  const double seconds = std::max(trial.spent_seconds, least_seconds);
                  return models::GpObservation{
                      {}, tells ? logarithm(seconds) : std::nullopt, trial.is_lower_bound() && !by_probes_};
                }),
      success_(embedding_, [&plan](const study::Trial& trial) {
        return models::GpObservation{{}, trial.ok() && plan.measure_of(trial) ? 1 : 0};
      }) {}

void Acquisition::follow(const study::History& history) {
  const bool has_candidate =
      std::ranges::any_of(candidates_, [&](size_t site) { return !history.has(pool_.points[site]); });
  if (!has_candidate || history.trials().size() >= next_survey_) return survey(history);
  for (Emulator* emulator : {&measure_, &spending_, &success_}) {
    if (emulator->is_fitted()) emulator->follow(history);
  }
  appraise();
}

void Acquisition::survey(const study::History& history) {
  const std::vector<study::Trial>& trials = history.trials();
  next_survey_ = trials.size() + std::clamp(trials.size() / survey_divisor, size_t{2}, most_between_surveys);
  pool_ = gather_pool(problem_.space, plan_.aim, history, pool_, random_);
  candidates_.clear();
  if (pool_.points.empty()) return;
  std::vector<models::FeatureRow> sites = embedding_.places_of(pool_.points);
  if (plan_.aim.part == Aim::Part::fast) find_median(trials);
  by_probes_ = history.by_probes();
  if (plan_.of_objective || by_probes_ || plan_.aim.part == Aim::Part::fast) spending_.refit(history, sites);
  if (std::ranges::any_of(trials, [&](const auto& trial) { return !trial.ok() || !plan_.measure_of(trial); }))
    success_.refit(history, sites);
  if (plan_.aim.part == Aim::Part::larger) {
    std::vector<study::Point> wanted(std::min(pool_.uniform, target_count));
    for (size_t site = 0; site < wanted.size(); ++site) wanted[site] = plan_.aim.enlarged(pool_.points[site]);
    std::ranges::move(embedding_.places_of(wanted), std::back_inserter(sites));
  }
  measure_.refit(history, sites);
  appraise();
  find_aimed_part();
  focus(sites);
}

void Acquisition::find_median(const std::vector<study::Trial>& trials) {
  std::vector<double> measures;
  for (const study::Trial& trial : trials) {
    if (const auto measure = plan_.measure_of(trial)) measures.push_back(*measure);
  }
  std::ranges::sort(measures);
  if (!measures.empty()) median_ = std::log(measures[measures.size() / 2]);
}

std::optional<double> Acquisition::emulated_measure(const study::Trial& trial) const {
  const std::optional<double> value = logarithm(plan_.measure_of(trial));
  if (!value || !median_ || *value <= *median_) return value;
  return *median_ + most_above_median * std::tanh((*value - *median_) / most_above_median);
}

void Acquisition::appraise() {
  const models::Kriging& of_seconds = (spending_.is_fitted() ? spending_ : measure_).kriging();
  const std::vector<double> variances = of_seconds.variances();
  seconds_ = of_seconds.means();
  const double usual = std::ranges::min(variances) + harmless_variance;
  for (size_t site = 0; site < seconds_.size(); ++site)
    seconds_[site] = std::exp(seconds_[site] + std::max(0.0, variances[site] - usual) / 2);
  chances_ = success_.is_fitted() ? success_.kriging().means() : std::vector<double>(pool_.points.size(), 1);
  for (double& chance : chances_) chance = std::clamp(chance, least_chance, 1.0);
}

double Acquisition::closeness(const study::Point& point) const {
  double sum = 0;
  for (const auto& [place, size] : plan_.aim.sizes)
    sum -= std::abs(embedding_.coordinate(place, size) - embedding_.coordinate(place, point[place]));
  return sum;
}

void Acquisition::find_aimed_part() {
  aim_weights_.assign(pool_.points.size(), 1);
  sampling_weights_ = aim_weights_;
  if (plan_.aim.part == Aim::Part::fast) {
    const std::vector<double> means = measure_.kriging().means();
    const std::vector<double> variances = measure_.kriging().variances();
    edge_ = expected_quantile(means, variances, pool_.uniform, fast_share);
    const double wider = expected_quantile(means, variances, pool_.uniform, wider_fast_share);
    for (size_t site = 0; site < aim_weights_.size(); ++site) {
      aim_weights_[site] = chance_below(wider, means[site], fast_variance_inflation * variances[site]) +
                           stray_share * fast_share;
      sampling_weights_[site] = chance_below(edge_, means[site], variances[site]) + stray_share * fast_share;
    }
  } else if (plan_.aim.part == Aim::Part::larger) {
    for (size_t site = 0; site < aim_weights_.size(); ++site)
      aim_weights_[site] = closeness(pool_.points[site]);
    std::vector<double> sorted(aim_weights_.begin(),
                               aim_weights_.begin() + static_cast<ptrdiff_t>(pool_.uniform));
    std::ranges::sort(sorted, std::greater{});
    edge_ = sorted[static_cast<size_t>(larger_share * static_cast<double>(sorted.size()))];
    for (double& weight : aim_weights_) weight = (weight >= edge_ ? 1 : 0) + stray_share * larger_share;
    sampling_weights_ = aim_weights_;
  }
}

bool Acquisition::is_in_aim(const study::Trial& trial) const {
  if (plan_.aim.part == Aim::Part::larger) return closeness(trial.point) >= edge_;
  return plan_.aim.part == Aim::Part::whole || emulated_measure(trial) <= edge_;
}

double Acquisition::cost_of(size_t site) const {
  return seconds_[site] *
         (problem_.cores && plan_.budget.core_hours ? problem_.cores(pool_.points[site]) : 1);
}

// As sites of the measure's emulator, where those beyond the space follow the pool's.
std::vector<size_t> Acquisition::pick_targets() {
  const bool is_beyond = plan_.aim.part == Aim::Part::larger;
  std::vector<double> weights(is_beyond ? std::min(pool_.uniform, target_count) : pool_.uniform);
  for (size_t site = 0; site < weights.size(); ++site)
    weights[site] = chances_[site] * (is_beyond ? 1 : aim_weights_[site]);
  std::vector<size_t> targets = spread_by_weight(weights, target_count, random_);
  for (size_t& site : targets) site += is_beyond ? pool_.points.size() : 0;
  return targets;
}

void Acquisition::focus(const std::vector<models::FeatureRow>& sites) {
  const std::vector<size_t> targets = pick_targets();
  // Candidates are drawn without replacement, mostly among cheap runs within the aim.
  std::vector<double> waits(pool_.points.size());
  for (size_t site = 0; site < waits.size(); ++site)
    waits[site] = std::exponential_distribution<>()(random_) / (aim_weights_[site] * sampling_odds(site));
  // A target would get credit for teaching about itself, though it only stands for its neighbours.
  if (plan_.aim.part == Aim::Part::whole && pool_.uniform > candidate_count + target_count) {
    for (const size_t site : targets) waits[site] = INFINITY;
  }
  candidates_.resize(waits.size());
  std::iota(candidates_.begin(), candidates_.end(), 0);
  std::ranges::sort(candidates_, {}, [&](size_t site) { return waits[site]; });
  candidates_.resize(std::min(candidates_.size(), candidate_count));
  measure_.kriging().focus(targets, candidates_);

  std::vector<models::FeatureRow> target_places(targets.size());
  std::ranges::transform(targets, target_places.begin(), [&](size_t site) { return sites[site]; });
  density_weights_.clear();
  for (const size_t site : candidates_) {
    density_weights_.push_back(std::pow(typicality(sites[site], target_places), typicality_power) *
                               (plan_.aim.part == Aim::Part::fast ? aim_weights_[site] : 1));
  }
}

std::optional<ProposedRun> Acquisition::best(const study::History& history, double affordable_seconds) const {
  if (candidates_.empty()) return std::nullopt;
  const std::vector<double> gains = measure_.kriging().gains();
  std::optional<size_t> best;
  std::pair<bool, double> best_rank;
  for (size_t index = 0; index < candidates_.size(); ++index) {
    const size_t site = candidates_[index];
    const bool fits = seconds_[site] <= affordable_seconds;
    // The chance counts twice: a run must finish to teach, and what it teaches is about others like it.
    const double worth =
        gains[index] * density_weights_[index] * chances_[site] * chances_[site] / cost_of(site);
    const std::pair rank(fits, fits ? worth : -seconds_[site]);
    if ((best && rank <= best_rank) || history.has(pool_.points[site])) continue;
    best = site;
    best_rank = rank;
  }
  // A branch that is owed a trial gets one of about the same cost.
  std::vector<size_t> owed = in_owed_branches(pool_.points, problem_.space, history);
  std::erase_if(owed, [&](size_t site) { return seconds_[site] > affordable_seconds; });
  if (!owed.empty() && std::ranges::count(owed, *best) == 0)
    best =
        std::ranges::min(owed, {}, [&](size_t site) { return std::abs(seconds_[site] - seconds_[*best]); });
  return ProposedRun{pool_.points[*best], seconds_[*best]};
}

// Odds in proportion to 1 / sqrt(cost) give the most precise mean for the time spent.
double Acquisition::sampling_odds(size_t site) const { return std::sqrt(chances_[site] / cost_of(site)); }

std::optional<ProposedRun> Acquisition::draw(const study::History& history) {
  std::vector<double> odds(pool_.uniform);
  double open = 0;
  for (size_t site = 0; site < odds.size(); ++site) {
    if (history.has(pool_.points[site])) continue;
    odds[site] = sampling_weights_[site] * sampling_odds(site);
    ++open;
  }
  if (open == 0) return std::nullopt;
  const size_t site = std::discrete_distribution<size_t>(odds.begin(), odds.end())(random_);
  return ProposedRun{pool_.points[site], seconds_[site],
                     std::accumulate(odds.begin(), odds.end(), 0.0) / (open * odds[site])};
}

}  // namespace perfcast::active_learning
