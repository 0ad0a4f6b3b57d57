#include "tuner/confirmation.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "base/normal.h"
#include "study/forecasts.h"
#include "study/front.h"
#include "tuner/closer_look.h"
#include "tuner/standings.h"

namespace perfcast::tuner {
namespace {

using study::History;
using study::Trial;

// A smaller difference is not worth a whole run, and a meter of memory does not tell it.
constexpr double least_difference = 0.03;
// Of a front, so many trials are run: its two ends, and some between.
constexpr size_t most_of_front = 4;

// Where so many leaders have failed their whole runs, the fast part of the space is at fault, or the check
// is.
constexpr ptrdiff_t most_failed_leaders = 5;
constexpr ptrdiff_t most_failed_with_default = 3;

// A long shot gets a whole run while fewer than so many trials have had one.
constexpr size_t most_with_long_shots = 4;

// Forecasts and whole runs on one scale.
class Field {
 public:
  explicit Field(const History& history)
      : history_(history),
        scale_(history),
        scatter_(history.goal().wall_time ? study::probe_scatter(history) : 0) {
    std::vector<double> errors;
    for (const Trial& trial : history.trials()) {
      if (!trial.has_run_after_probe() || !trial.value || !(trial.ok() || trial.was_cut_short())) continue;
      const std::optional<double> foretold =
          history.goal().wall_time ? trial.forecast->seconds : trial.forecast->memory_bytes;
      if (foretold) errors.push_back(scale_.cost_of(*trial.value) - scale_.cost_of(*foretold));
    }
    bias_ = study::bias_of(errors);
    for (const Trial* trial : leaders(history)) (trial->is_forecast ? forecast_ : measured_).push_back(trial);
  }

  double cost_of(const Trial& trial) const {
    return scale_.cost_of(*trial.value) + (trial.is_forecast ? bias_ : 0);
  }

  bool has_given_up() const {
    const auto has_failed = [](const Trial& trial) {
      return trial.has_run_after_probe() && !trial.may_win() && !trial.was_cut_short();
    };
    const auto fails_as_default = [](const Trial& trial) {
      return trial.purpose == "default" && trial.verdict == study::Verdict::check_failed;
    };
    const std::vector<Trial>& trials = history_.trials();
    return std::ranges::count_if(trials, has_failed) >=
           (std::ranges::any_of(trials, fails_as_default) ? most_failed_with_default : most_failed_leaders);
  }

  // Lower bounds below the winner's value, and upper bounds of a job that is not seen to run its full length.
  size_t unsettled(const Trial& winner) const {
    const bool runs_full_length = study::runs_full_length(history_);
    const bool is_of_time = history_.goal().wall_time;
    return long_shots().size() + cut_short().size() +
           std::ranges::count_if(history_.trials(), [&](const Trial& trial) {
             if (trial.verdict == study::Verdict::at_least)
               return !is_of_time || history_.goal().has_second || trial.value < winner.value;
             return &trial != &winner && is_of_time && trial.is_forecast && trial.may_win() &&
                    trial.forecast->may_end_sooner && !runs_full_length;
           });
  }

  // The best that has only been probed, if it is expected to beat all that have run. After three leaders
  // there is none, as the bias is then at least the error of one of them.
  const Trial* challenger() const {
    if (forecast_.empty() || has_given_up()) return nullptr;
    if (measured_.empty()) return forecast_.front();
    const Trial& best = *measured_.front();
    // The default has run for the comparison, and not for having led.
    const bool has_led = best.has_run_after_probe() && best.purpose != "default";
    const double margin = has_led ? noise_of(best) : 0;
    return cost_of(*forecast_.front()) < cost_of(best) - margin ? forecast_.front() : nullptr;
  }

  // Against the best whole run.
  std::vector<const Trial*> long_shots() const {
    if (measured_.empty()) return {};
    return tuner::long_shots(history_, *measured_.front(), *measured_.front()->value / std::exp(bias_));
  }

  // Whole runs that the budget ended while they could still win.
  std::vector<const Trial*> cut_short() const {
    std::vector<const Trial*> trials;
    for (const Trial& trial : history_.trials()) {
      const bool is_beaten = history_.goal().is_least_time_alone() && !measured_.empty() &&
                             trial.value >= measured_.front()->value;
      if (trial.was_cut_short() && !is_beaten) trials.push_back(&trial);
    }
    return trials;
  }

  const Trial* winner() const {
    const Trial* unchecked = challenger();
    return unchecked != nullptr || measured_.empty() ? unchecked : measured_.front();
  }

  std::vector<const Trial*> ties_of(const Trial& winner) const {
    std::vector<const Trial*> ties = leaders(history_);
    std::erase_if(ties, [&](const Trial* trial) {
      return trial == &winner || cost_of(*trial) > cost_of(winner) + noise_of(winner);
    });
    return ties;
  }

  // Whole runs are compared with whole runs, and else both sides' forecasts where there are such.
  Gain gain_over(const Trial& baseline, const Trial& other) const {
    const bool is_measured = !baseline.is_forecast && !other.is_forecast;
    const size_t pairs = is_measured ? std::min(baseline.values.size(), other.values.size()) : 0;
    const double deviation =
        is_measured ? std::max(noise_of(baseline), noise_of(other)) / std::sqrt(pairs)
                    : std::max(std::hypot(uncertainty_of(baseline), uncertainty_of(other)), least_difference);
    return gain_of(cost_of(baseline) - cost_of(other), base::normal_margin(gain_confidence) * deviation,
                   pairs, scale_, history_.goal().maximize);
  }

 private:
  // The standard deviation of the logarithm of the ratio of two whole runs of this trial.
  double noise_of(const Trial& trial) const {
    return std::max(trial.forecast && history_.goal().wall_time ? trial.forecast->noise : 0,
                    least_difference);
  }

  double uncertainty_of(const Trial& trial) const {
    return trial.is_forecast ? std::max(trial.uncertainty, wander_of(trial, scatter_)) : trial.uncertainty;
  }

  const History& history_;
  CostScale scale_;
  double scatter_;
  double bias_ = 0;
  std::vector<const Trial*> forecast_;  // both the best first
  std::vector<const Trial*> measured_;
};

std::vector<const Trial*> due_of_front(const History& history) {
  std::vector<const Trial*> front = study::front_of(history);
  if (front.size() > most_of_front) {
    std::vector<const Trial*> spread;
    spread.reserve(most_of_front);
    for (size_t i = 0; i < most_of_front; ++i)
      spread.push_back(front[i * (front.size() - 1) / (most_of_front - 1)]);
    front = std::move(spread);
  }
  const auto confirmed = std::ranges::count_if(history.trials(), [](const Trial& trial) {
    return trial.has_run_after_probe() && trial.may_win() && trial.purpose != "default";
  });
  if (static_cast<size_t>(confirmed) >= most_of_front) return {};
  std::erase_if(front, [](const Trial* trial) { return !trial->is_forecast; });
  return front;
}

}  // namespace

std::vector<const Trial*> Confirmation::due(const History& history) const {
  std::vector<const Trial*> trials;
  const Field field(history);
  if (const std::vector<const Trial*> cut = field.cut_short(); !cut.empty()) {
    trials.push_back(cut.front());
  } else if (history.goal().has_second) {
    if (!field.has_given_up()) trials = due_of_front(history);
  } else if (const Trial* challenger = field.challenger()) {
    trials.push_back(challenger);
  } else if (const std::vector<const Trial*> vague = field.long_shots();
             !vague.empty() && history.whole_trials() < most_with_long_shots) {
    trials.push_back(vague.front());
  }
  const Trial* baseline = baseline_ ? history.find(*baseline_) : nullptr;
  if (baseline != nullptr && baseline->awaits_whole_run() && history.best() != nullptr &&
      baseline->verdict != study::Verdict::timed_out && std::ranges::count(trials, baseline) == 0) {
    // After the first leader, as its run tells more of the forecasts' error than a second leader's would.
    trials.insert(history.whole_trials() > 0 ? trials.begin() : trials.end(), baseline);
  }
  return trials;
}

double Confirmation::seconds_of(const Trial& trial) const {
  return static_cast<double>(runs_each_) * trial.seconds.value_or(0);
}

double Confirmation::seconds_needed(const History& history) const {
  double seconds = 0;
  for (const Trial* trial : due(history)) seconds += seconds_of(*trial);
  return seconds;
}

std::optional<study::Request> Confirmation::ask(const History& history) {
  // Whoever cancels one of these runs wants no other in its place.
  if (!earlier_repeats_) earlier_repeats_ = history.repeats().size();
  if (std::ranges::any_of(
          std::span(history.repeats()).subspan(std::min(*earlier_repeats_, history.repeats().size())),
          &study::Repeat::was_cancelled))
    return std::nullopt;
  for (const Trial* trial : due(history)) {
    // A run that the budget would cut short is not begun.
    if (!history.running().contains(trial->point) && seconds_of(*trial) <= seconds_left(budget_, history))
      return study::Request{.point = trial->point, .purpose = trial->purpose, .whole = true};
  }
  return std::nullopt;
}

Finding Confirmation::finding(const History& history) const {
  const Field field(history);
  const Trial* baseline = baseline_ ? history.find(*baseline_) : nullptr;
  Finding finding{.winner = field.winner(),
                  .baseline = baseline != nullptr && baseline->ok() ? baseline : nullptr};
  finding.runs = history.whole_trials();
  finding.has_given_up = field.has_given_up();
  if (finding.winner == nullptr) return finding;
  finding.unsettled = field.unsettled(*finding.winner);
  finding.ties = field.ties_of(*finding.winner);
  finding.is_clear = finding.ties.empty() && finding.unsettled == 0 && history.trials().size() > 1;
  if (finding.baseline == nullptr) return finding;

  std::erase(finding.ties, baseline);
  std::vector<const Trial*> others = leaders(history);
  std::erase(others, baseline);
  if (others.empty()) return finding;
  const Trial* other =
      finding.winner != baseline
          ? finding.winner
          : std::ranges::min(others, {}, [&](const Trial* trial) { return field.cost_of(*trial); });
  finding.gain = field.gain_over(*baseline, *other);
  // A trial that may be better takes nothing from a gain over the default, but the default is then no sure
  // winner.
  finding.is_clear = !baseline->may_win() || finding.gain->interval->first > 0 ||
                     (finding.gain->interval->second < 0 && finding.unsettled == 0);
  return finding;
}

}  // namespace perfcast::tuner
