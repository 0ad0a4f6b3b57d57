#include "tuner/final_check.h"

#include <algorithm>
#include <cmath>

#include "tuner/race.h"
#include "tuner/statistics.h"

namespace perfcast::tuner {
namespace {

using study::History;
using study::Trial;

constexpr const char* race_purpose = "race";
constexpr const char* duel_purpose = "duel";

constexpr size_t most_entrants = 16;
// A trial this far behind the search's best is no leader, whatever the noise.
const double farthest_leader = std::log(1.5);
// The field is no larger than the budget can take through this many rounds.
constexpr double planned_rounds = 3;
// The duel is judged after each few pairs, an even number so that a steady drift cancels. The chance of a
// wrong interval is shared among those looks.
constexpr size_t pairs_per_look = 4;
constexpr size_t looks = 3;
constexpr double look_confidence = 1 - (1 - gain_confidence) / looks;
// A duel ends early when its margin is this share of the gain, or this share of the objective.
constexpr double close_enough_to_gain = 0.5;
constexpr double close_enough = 0.01;

double round_seconds(const std::vector<Entrant>& entrants) {
  double seconds = 0;
  for (const Entrant& entrant : entrants) seconds += entrant.run_seconds;
  return seconds;
}

// The default and its challenger.
struct Duel {
  std::vector<Entrant> sides;
  double lead = 0;  // the challenger's, as a cost
  std::optional<double> margin;
  size_t pairs = 0;
  bool is_over = false;
};

Duel replay_duel(const Trial& baseline, const Trial& challenger, const History& history,
                 const CostScale& scale) {
  Duel duel{{entrant_of(baseline, duel_purpose, history, scale),
             entrant_of(challenger, duel_purpose, history, scale)}};
  const std::vector<double> leads = differences(duel.sides[0], duel.sides[1]);
  duel.pairs = leads.size();
  // One pair says no more than the search did.
  duel.lead =
      duel.pairs > 1 ? mean_of(leads) : scale.cost_of(*baseline.value) - scale.cost_of(*challenger.value);
  if (repeats_exactly(duel.sides)) {
    duel.margin = 0;
    duel.is_over = true;
  } else if (duel.pairs > 1) {
    const auto pairs = static_cast<double>(duel.pairs);
    duel.margin =
        student_margin(look_confidence, duel.pairs - 1) * std::sqrt(scatter_of(leads) / (pairs - 1) / pairs);
    const double enough =
        std::max(close_enough_to_gain * std::abs(duel.lead), scale.is_relative() ? close_enough : 0);
    duel.is_over =
        duel.pairs % pairs_per_look == 0 && (*duel.margin <= enough || duel.pairs >= looks * pairs_per_look);
  }
  return duel;
}

// The state of the whole check.
struct CheckProgress {
  const Trial* baseline = nullptr;
  const Trial* challenger = nullptr;
  Race race;
  std::optional<Duel> duel;
  double duel_seconds = 0;  // to its first look
};

// By the search's own values, which the check does not change. One that fails in the check stays on the list.
std::vector<Entrant> contenders(const History& history, const Trial* baseline, const CostScale& scale) {
  std::set<size_t> repeated;
  for (const study::Repeat& repeat : history.repeats()) repeated.insert(repeat.trial);
  std::vector<Entrant> all;
  for (size_t i = 0; i < history.trials().size(); ++i) {
    const Trial& trial = history.trials()[i];
    if (&trial != baseline && trial.first_values > 0 && (trial.may_win() || repeated.contains(i)))
      all.push_back(entrant_of(trial, race_purpose, history, scale));
  }
  std::ranges::stable_sort(all, {}, &Entrant::first_cost);
  return all;
}

CheckProgress replay(const History& history, const std::optional<study::Point>& default_point,
                     double seconds) {
  const CostScale scale(history);
  const Trial* baseline = default_point ? history.find(*default_point) : nullptr;
  CheckProgress check{baseline != nullptr && baseline->ok() ? baseline : nullptr};
  std::vector<Entrant> field = contenders(history, baseline, scale);
  if (field.empty()) return check;

  if (check.baseline != nullptr) {
    const double pair_seconds =
        field.front().run_seconds + entrant_of(*baseline, "", history, scale).run_seconds;
    check.duel_seconds = pairs_per_look * pair_seconds;
  }
  for (const study::Repeat& repeat : history.repeats()) seconds += repeat.spent_seconds;
  const auto wanted = static_cast<size_t>(std::ceil(std::sqrt(field.size())));
  const size_t fewest = check.baseline != nullptr ? 1 : 2;
  field.resize(std::min({field.size(), std::max(wanted, fewest), most_entrants}));
  while (field.size() > fewest &&
         (planned_rounds * round_seconds(field) + check.duel_seconds > seconds ||
          (scale.is_relative() && field.back().first_cost > field.front().first_cost + farthest_leader)))
    field.pop_back();

  check.race = replay_race(field);
  if (!check.race.left.empty()) check.challenger = check.race.left.front().trial;
  if (check.baseline != nullptr && check.challenger != nullptr)
    check.duel = replay_duel(*baseline, *check.challenger, history, scale);
  return check;
}

}  // namespace

Gain gain_of(double lead, std::optional<double> margin, size_t pairs, const CostScale& scale, bool maximize) {
  const auto as_gain = [&](double cost) {
    if (!scale.is_relative()) return cost;
    return maximize ? std::expm1(cost) : -std::expm1(-cost);
  };
  Gain gain{as_gain(lead), scale.is_relative(), std::nullopt, margin ? pairs : 0};
  if (margin) gain.interval = {as_gain(lead - *margin), as_gain(lead + *margin)};
  return gain;
}

double seconds_left(const study::Budget& budget, const History& history) {
  const double spent = history.spent_seconds();
  const double left = budget.seconds.value_or(HUGE_VAL) - spent;
  if (!budget.core_hours || history.spent_core_hours() <= 0) return left;
  return std::min(left, spent * (*budget.core_hours / history.spent_core_hours() - 1));
}

std::optional<study::Request> FinalCheck::ask(const History& history) {
  const double seconds = seconds_left(budget_, history);
  const CheckProgress check = replay(history, baseline_, seconds);
  const auto first_free = [&](const std::vector<const Trial*>& due, const char* purpose) {
    const auto free = std::ranges::find_if(
        due, [&](const Trial* trial) { return !history.running().contains(trial->point); });
    return free == due.end() ? std::nullopt : std::optional(study::Request{(*free)->point, purpose, true});
  };
  // A round that the budget cannot finish is not begun.
  const auto may_begin = [&](double needed) { return needed <= seconds || !history.running().empty(); };

  const bool duel_has_begun =
      std::ranges::count(history.repeats(), duel_purpose, &study::Repeat::purpose) > 0;
  const Race& race = check.race;
  if (!race.due.empty() && !duel_has_begun &&
      (!race.is_between_rounds || round_seconds(race.left) + check.duel_seconds <= seconds))
    return first_free(race.due, race_purpose);

  if (!check.duel || check.duel->is_over) return std::nullopt;
  const std::vector<const Trial*> due = due_in(check.duel->pairs, check.duel->sides);
  if (due.size() == 2 && !may_begin(round_seconds(check.duel->sides))) return std::nullopt;
  return first_free(due, duel_purpose);
}

Finding FinalCheck::finding(const History& history) const {
  const CheckProgress check = replay(history, baseline_, seconds_left(budget_, history));
  Finding finding{.winner = check.challenger,
                  .baseline = check.baseline,
                  .ties = check.race.ties,
                  .is_clear = check.race.is_decided,
                  .runs = history.repeats().size()};
  if (finding.winner == nullptr) finding.winner = history.best();
  // A lone leader was never raced: it is clear where no other trial came near, or even ended.
  if (check.race.left.size() == 1 && finding.ties.empty() && history.trials().size() > 1 &&
      !finding.is_clear) {
    const CostScale scale(history);
    finding.is_clear =
        scale.is_relative() && std::ranges::all_of(history.trials(), [&](const Trial& other) {
          return &other == finding.winner || !other.may_win() ||
                 scale.cost_of(*other.value) > scale.cost_of(*finding.winner->value) + farthest_leader;
        });
  }
  if (!check.duel) return finding;

  const Duel& duel = *check.duel;
  finding.gain = gain_of(duel.lead, duel.margin, duel.pairs, CostScale(history), history.goal().maximize);
  finding.is_clear = !check.baseline->may_win() || (duel.margin && std::abs(duel.lead) > *duel.margin);
  if (check.baseline->may_win() && duel.lead <= 0) {
    finding.winner = check.baseline;
    finding.ties.clear();
  }
  return finding;
}

}  // namespace perfcast::tuner
