#include "active_learning/outlook.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace perfcast::active_learning {
namespace {

using Part = Aim::Part;

// A survey tunes the sketches and draws a new pool, which is most of the work. Steps between are updates.
constexpr size_t survey_divisor = 4;  // one is due when the trials have grown by this part
constexpr size_t most_between_surveys = 50;
// A step costs their product.
constexpr size_t target_count = 200;
constexpr size_t candidate_count = 250;

// The sketch trusts its plane, and so favours odd corners. Real programs have their cliffs there, which
// mislead a model about the rest.
constexpr double typicality_power = 1.5;
constexpr double least_chance = 0.02;
constexpr double least_seconds = 1e-12;
// Doubt beyond this variance of log seconds makes a run count as dearer, so that the search feels its way
// towards sizes of which it knows nothing. Less doubt must not keep it from where it is merely wrong.
constexpr double harmless_variance = 1;

// The sketch is too sure of where the fast part is not, and no run would ever correct that. So runs are
// chosen for a wider part, and with more doubt.
constexpr double wider_fast_share = 0.25;
constexpr double fast_doubt = 2;  // a factor on its variances
// How slow a slow run is does not matter there, and one cliff would tilt the whole sketch. So it sees log
// measures at most this far above their median.
constexpr double most_above_median = 0.4;
// No error can be measured beyond the space, so this share of it, the nearest to the sizes wanted, stands in.
constexpr double larger_share = 1.0 / 3;
// Runs leave the part aimed at now and then. That bounds the fair ones' weights, and checks the intervals
// there.
constexpr double stray_share = 0.15;

double chance_below(double edge, double mean, double variance) {
  return std::erfc((mean - edge) / std::sqrt(2 * variance)) / 2;
}

// The value that so large a share of the first `count` sites are expected to stay below.
double expected_quantile(const std::vector<double>& means, const std::vector<double>& variances, size_t count,
                         double share) {
  constexpr double reach = 10;  // in log seconds, beyond any mean
  constexpr double precision = 1e-3;
  double low = std::ranges::min(means) - reach;
  double high = std::ranges::max(means) + reach;
  while (high - low > precision) {
    const double middle = (low + high) / 2;
    double below = 0;
    for (size_t site = 0; site < count; ++site) below += chance_below(middle, means[site], variances[site]);
    (below < share * static_cast<double>(count) ? low : high) = middle;
  }
  return high;
}

std::optional<double> logarithm(std::optional<double> value) {
  return value ? std::optional(std::log(*value)) : std::nullopt;
}

}  // namespace

Outlook::Outlook(const study::Problem& problem, const Plan& plan)
    : problem_(problem),
      plan_(plan),
      random_(plan.seed),
      layout_(problem.space, plan.hint, random_),
      measure_(layout_,
               [this](const study::Trial& trial) {
                 return models::SiteReading{{}, sketched_measure(trial), trial.is_lower_bound()};
               }),
      spending_(layout_,
                [](const study::Trial& trial) {
                  const double seconds = std::max(trial.spent_seconds, least_seconds);
                  return models::SiteReading{
                      {}, trial.seconds ? logarithm(seconds) : std::nullopt, trial.is_lower_bound()};
                }),
      success_(layout_, [&plan](const study::Trial& trial) {
        return models::SiteReading{{}, trial.ok() && plan.measure_of(trial) ? 1 : 0};
      }) {}

void Outlook::follow(const study::History& history) {
  const bool has_candidate =
      std::ranges::any_of(candidates_, [&](size_t site) { return !history.has(pool_.points[site]); });
  if (!has_candidate || history.trials().size() >= next_survey_) return survey(history);
  for (Sketch* sketch : {&measure_, &spending_, &success_}) {
    if (sketch->is_drawn()) sketch->follow(history);
  }
  appraise();
}

void Outlook::survey(const study::History& history) {
  const std::vector<study::Trial>& trials = history.trials();
  next_survey_ = trials.size() + std::clamp(trials.size() / survey_divisor, size_t{2}, most_between_surveys);
  pool_ = gather_pool(problem_.space, plan_.aim, history, pool_, random_);
  candidates_.clear();
  if (pool_.points.empty()) return;
  std::vector<models::Coordinates> sites = layout_.places_of(pool_.points);
  if (plan_.aim.part == Part::fast) find_median(trials);
  if (plan_.of_objective || plan_.aim.part == Part::fast) spending_.redraw(history, sites);
  if (std::ranges::any_of(trials, [&](const auto& trial) { return !trial.ok() || !plan_.measure_of(trial); }))
    success_.redraw(history, sites);
  if (plan_.aim.part == Part::larger) {
    std::vector<study::Point> wanted(std::min(pool_.uniform, target_count));
    for (size_t site = 0; site < wanted.size(); ++site) wanted[site] = plan_.aim.enlarged(pool_.points[site]);
    std::ranges::move(layout_.places_of(wanted), std::back_inserter(sites));
  }
  measure_.redraw(history, sites);
  appraise();
  find_aimed_part();
  focus(sites);
}

void Outlook::find_median(const std::vector<study::Trial>& trials) {
  std::vector<double> measures;
  for (const study::Trial& trial : trials) {
    if (const auto measure = plan_.measure_of(trial)) measures.push_back(*measure);
  }
  std::ranges::sort(measures);
  if (!measures.empty()) median_ = std::log(measures[measures.size() / 2]);
}

std::optional<double> Outlook::sketched_measure(const study::Trial& trial) const {
  const std::optional<double> value = logarithm(plan_.measure_of(trial));
  if (!value || !median_ || *value <= *median_) return value;
  return *median_ + most_above_median * std::tanh((*value - *median_) / most_above_median);
}

void Outlook::appraise() {
  const models::Kriging& of_seconds = (spending_.is_drawn() ? spending_ : measure_).kriging();
  const std::vector<double> variances = of_seconds.variances();
  seconds_ = of_seconds.means();
  const double usual = std::ranges::min(variances) + harmless_variance;
  for (size_t site = 0; site < seconds_.size(); ++site)
    seconds_[site] = std::exp(seconds_[site] + std::max(0.0, variances[site] - usual) / 2);
  chances_ = success_.is_drawn() ? success_.kriging().means() : std::vector<double>(pool_.points.size(), 1);
  for (double& chance : chances_) chance = std::clamp(chance, least_chance, 1.0);
}

double Outlook::closeness(const study::Point& point) const {
  double sum = 0;
  for (const auto& [place, size] : plan_.aim.sizes)
    sum -= std::abs(layout_.coordinate(place, size) - layout_.coordinate(place, point[place]));
  return sum;
}

void Outlook::find_aimed_part() {
  pulls_.assign(pool_.points.size(), 1);
  fair_pulls_ = pulls_;
  if (plan_.aim.part == Part::fast) {
    const std::vector<double> means = measure_.kriging().means();
    const std::vector<double> variances = measure_.kriging().variances();
    edge_ = expected_quantile(means, variances, pool_.uniform, fast_share);
    const double wider = expected_quantile(means, variances, pool_.uniform, wider_fast_share);
    for (size_t site = 0; site < pulls_.size(); ++site) {
      pulls_[site] =
          chance_below(wider, means[site], fast_doubt * variances[site]) + stray_share * fast_share;
      fair_pulls_[site] = chance_below(edge_, means[site], variances[site]) + stray_share * fast_share;
    }
  } else if (plan_.aim.part == Part::larger) {
    for (size_t site = 0; site < pulls_.size(); ++site) pulls_[site] = closeness(pool_.points[site]);
    std::vector<double> sorted(pulls_.begin(), pulls_.begin() + static_cast<ptrdiff_t>(pool_.uniform));
    std::ranges::sort(sorted, std::greater{});
    edge_ = sorted[static_cast<size_t>(larger_share * static_cast<double>(sorted.size()))];
    for (double& pull : pulls_) pull = (pull >= edge_ ? 1 : 0) + stray_share * larger_share;
    fair_pulls_ = pulls_;
  }
}

bool Outlook::is_in_aim(const study::Trial& trial) const {
  if (plan_.aim.part == Part::larger) return closeness(trial.point) >= edge_;
  return plan_.aim.part == Part::whole || sketched_measure(trial) <= edge_;
}

double Outlook::cost_of(size_t site) const {
  return seconds_[site] *
         (problem_.cores && plan_.budget.core_hours ? problem_.cores(pool_.points[site]) : 1);
}

// As sites of the measure's sketch, where those beyond the space follow the pool's.
std::vector<size_t> Outlook::pick_targets() {
  const bool is_beyond = plan_.aim.part == Part::larger;
  std::vector<double> weights(is_beyond ? std::min(pool_.uniform, target_count) : pool_.uniform);
  for (size_t site = 0; site < weights.size(); ++site)
    weights[site] = chances_[site] * (is_beyond ? 1 : pulls_[site]);
  std::vector<size_t> targets = spread_by_weight(weights, target_count, random_);
  for (size_t& site : targets) site += is_beyond ? pool_.points.size() : 0;
  return targets;
}

void Outlook::focus(const std::vector<models::Coordinates>& sites) {
  const std::vector<size_t> targets = pick_targets();
  // Candidates are drawn without replacement, mostly among cheap runs within the aim.
  std::vector<double> waits(pool_.points.size());
  for (size_t site = 0; site < waits.size(); ++site)
    waits[site] = std::exponential_distribution<>()(random_) / (pulls_[site] * thrift_of(site));
  // A target would get credit for teaching about itself, though it only stands for its neighbours.
  if (plan_.aim.part == Part::whole && pool_.uniform > candidate_count + target_count) {
    for (const size_t site : targets) waits[site] = INFINITY;
  }
  candidates_.resize(waits.size());
  std::iota(candidates_.begin(), candidates_.end(), 0);
  std::ranges::sort(candidates_, {}, [&](size_t site) { return waits[site]; });
  candidates_.resize(std::min(candidates_.size(), candidate_count));
  measure_.kriging().focus(targets, candidates_);

  std::vector<models::Coordinates> target_places(targets.size());
  std::ranges::transform(targets, target_places.begin(), [&](size_t site) { return sites[site]; });
  favours_.clear();
  for (const size_t site : candidates_) {
    favours_.push_back(std::pow(typicality(sites[site], target_places), typicality_power) *
                       (plan_.aim.part == Part::fast ? pulls_[site] : 1));
  }
}

std::optional<Prospect> Outlook::best(const study::History& history, double affordable_seconds) const {
  if (candidates_.empty()) return std::nullopt;
  const std::vector<double> gains = measure_.kriging().gains();
  std::optional<size_t> best;
  std::pair<bool, double> best_rank;
  for (size_t index = 0; index < candidates_.size(); ++index) {
    const size_t site = candidates_[index];
    const bool fits = seconds_[site] <= affordable_seconds;
    // The chance counts twice: a run must finish to teach, and what it teaches is about others like it.
    const double worth = gains[index] * favours_[index] * chances_[site] * chances_[site] / cost_of(site);
    const std::pair rank(fits, fits ? worth : -seconds_[site]);
    if ((best && rank <= best_rank) || history.has(pool_.points[site])) continue;
    best = site;
    best_rank = rank;
  }
  return Prospect{pool_.points[*best], seconds_[*best]};
}

// Odds in proportion to 1 / sqrt(cost) give the most precise mean for the time spent.
double Outlook::thrift_of(size_t site) const { return std::sqrt(chances_[site] / cost_of(site)); }

std::optional<Prospect> Outlook::draw(const study::History& history) {
  std::vector<double> odds(pool_.uniform);
  double open = 0;
  for (size_t site = 0; site < odds.size(); ++site) {
    if (history.has(pool_.points[site])) continue;
    odds[site] = fair_pulls_[site] * thrift_of(site);
    ++open;
  }
  if (open == 0) return std::nullopt;
  const size_t site = std::discrete_distribution<size_t>(odds.begin(), odds.end())(random_);
  return Prospect{pool_.points[site], seconds_[site],
                  std::accumulate(odds.begin(), odds.end(), 0.0) / (open * odds[site])};
}

}  // namespace perfcast::active_learning
