// A trial: one configuration of a study, and what running it gave.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/run.h"

namespace perfcast::study {

// Which live ETAs may stop a run ahead of its cutoff.
enum class EtaTrust {
  none,     // so none is followed
  of_code,  // those of loops whose every exit is seen
  all,
};

// One request to a runner. A configuration that is measured again gets another.
struct Order {
  size_t number = 0;  // from 1, and never used twice in a study
  base::Params params;
  std::string purpose;                   // the strategy's own note, which is kept for a resumed study
  bool again = false;                    // one more run of a finished trial
  std::optional<double> cutoff_seconds;  // the strategy has no use for a longer run
  std::optional<double> budget_seconds;  // what is left for all of the order's runs
  std::optional<double> cores;           // where the study states them
  // Of a probe in place of whole runs: 1 for a first one, and it takes about its square as long.
  std::optional<double> closeness;
  EtaTrust eta = EtaTrust::none;
};

enum class Verdict {
  ok,
  crashed,
  build_failed,
  check_failed,
  no_value,       // the objective or the limit's measure was not found
  timed_out,      // by the study's timeout
  stopped,        // by the order's cutoff
  out_of_budget,  // it runs again under a larger budget, and is a trial only if it refutes a forecast
  cancelled,      // from outside, as by scancel
  at_least,       // its probe saw only a part of the job
};

std::string_view name_of(Verdict verdict);
Verdict verdict_named(std::string_view name);
base::Status status_of(Verdict verdict);

// What a probe or the live ETA foretold of a run.
struct TrialForecast {
  double seconds = 0;
  double low = 0;  // a 90% interval
  double high = 0;
  double noise = 0;  // the standard deviation of the logarithm of two whole runs' ratio
  std::optional<double> memory_bytes;
  bool may_end_sooner = false;       // `seconds` is the longest that it can run
  std::vector<std::string> caveats;  // what the probe took for granted

  // The standard deviation of the logarithm of `seconds`.
  double uncertainty() const;
};

// After a probe, its measures are forecasts.
struct Outcome {
  Order order;
  Verdict verdict = Verdict::ok;
  std::vector<double> values;     // the objective, for each repeat that finished
  std::vector<double> seconds;    // the wall time of each repeat; that of a stopped one is a lower bound
  std::optional<double> limited;  // the second measure: the mean of the repeats
  double spent_seconds = 0;       // what counts against a budget: warm-up too, but no build and no queue
  double cores = 1;
  std::string detail;                     // why it is not ok, in a few words
  std::string output;                     // the file with its output; empty for a table's row
  bool at_batch_limit = false;            // Slurm ended its job at the job's time limit
  std::vector<double> second_values;      // of a second objective, one for each of `values`
  std::optional<TrialForecast> forecast;  // of a probe that saw the whole job, or a run stopped by its ETA
  std::optional<bool> eta_held;           // its runs had a live ETA, and took about as long or longer
};

// What a study is after.
struct Goal {
  bool wall_time = true;  // the objective is the run's time, so a stopped run gives a lower bound of it
  bool maximize = false;
  std::optional<double> at_least;  // limits on the second measure
  std::optional<double> at_most;
  bool has_second = false;  // objective
  bool maximize_second = false;

  bool is_least_time_alone() const { return wall_time && !maximize && !has_second; }
};

}  // namespace perfcast::study
