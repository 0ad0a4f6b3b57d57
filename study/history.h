// All that a strategy knows: the trials so far, with their repeats folded in, and those still running.
#pragma once

#include <map>
#include <set>

#include "study/space/space.h"
#include "study/trial.h"

namespace perfcast::study {

struct Trial {
  Point point;
  base::Params params;
  std::string purpose;  // of its first order
  // A trial that fails in any of its runs has failed.
  Verdict verdict = Verdict::ok;
  // The median of `values`; a lower bound after a stop, where the objective is wall time; else absent.
  std::optional<double> value;
  std::optional<double> seconds;  // likewise, of wall time
  std::vector<double> values;     // in the order measured
  size_t first_values = 0;        // how many of them its first order gave; the others are from `again`
  std::optional<double> limited;
  bool within_limit = true;
  double spent_seconds = 0;
  std::string detail;
  std::string output;
  std::optional<double> second_value;  // the median, of a second objective

  // It has only been probed, so its values are not measured, and its check has not run.
  bool is_forecast = false;
  double uncertainty = 0;  // the standard deviation of the logarithm of a time that is forecast
  double closeness = 0;    // of its longest probe
  // Of all its probes together, also once a whole run has replaced them; or of the ETA that stopped it.
  std::optional<TrialForecast> forecast;
  std::vector<double> probed_seconds;  // each of those probes' own, in order

  bool ok() const { return verdict == Verdict::ok; }
  bool is_lower_bound() const { return status_of(verdict) == base::Status::timeout; }
  // The budget ended its whole run, which had outlasted its forecast.
  bool was_cut_short() const { return verdict == Verdict::out_of_budget; }
  bool awaits_whole_run() const { return is_forecast || was_cut_short(); }
  bool has_run_after_probe() const {
    return !is_forecast && !probed_seconds.empty() && verdict != Verdict::stopped;
  }
  bool may_win() const { return ok() && within_limit; }
};

// One more run of a finished trial.
struct Repeat {
  size_t trial = 0;  // its place among the trials
  std::string purpose;
  std::optional<double> value;  // absent if the run failed
  double spent_seconds = 0;
  bool was_cancelled = false;
};

class History {
 public:
  explicit History(const Goal& goal, bool by_probes = false) : goal_(goal), by_probes_(by_probes) {}

  const Goal& goal() const { return goal_; }
  // Whether a request is a probe unless it asks for a whole run.
  bool by_probes() const { return by_probes_; }
  // In the order in which they ended.
  const std::vector<Trial>& trials() const { return trials_; }
  const std::multiset<Point>& running() const { return running_; }
  // Those since the last new trial ended, in order. Earlier ones may have met another load on the machine.
  const std::vector<Repeat>& repeats() const { return repeats_; }
  const Trial* find(const Point& point) const;
  // Whether it has run or is running.
  bool has(const Point& point) const { return places_.contains(point) || running_.contains(point); }
  // Different configurations, the running ones included.
  size_t configurations() const;
  // Those that have not only been probed.
  size_t whole_trials() const;
  // By `value`, among those that may win; null if none may.
  const Trial* best() const;
  double spent_seconds() const { return spent_seconds_; }
  double spent_core_hours() const { return spent_core_hours_; }

  // By how the ETAs of finished runs have held.
  EtaTrust eta_trust() const { return eta_trust_; }
  // The same trials with one objective to minimise, for which each successful trial has a value in `costs`.
  History with_costs(const std::vector<double>& costs) const;

  void begin(const Point& point) { running_.insert(point); }
  void tell(const Point& point, const Outcome& outcome);

 private:
  // Of one trial's runs.
  struct Series {
    std::vector<double> seconds;
    std::vector<double> second_values;
  };

  void add(const Point& point, const Outcome& outcome);
  void add_runs(const Outcome& outcome, Trial& trial, Series& series) const;
  void add_probe(const Outcome& outcome, Trial& trial) const;
  void note_limited(const Outcome& outcome, Trial& trial) const;

  Goal goal_;
  bool by_probes_;
  EtaTrust eta_trust_ = EtaTrust::of_code;
  std::vector<Trial> trials_;
  std::vector<Series> series_;
  std::vector<Repeat> repeats_;
  std::map<Point, size_t> places_;
  std::multiset<Point> running_;
  double spent_seconds_ = 0;
  double spent_core_hours_ = 0;
};

}  // namespace perfcast::study
