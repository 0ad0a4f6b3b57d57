#include "forecast/estimate/observation.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "forecast/estimate/inputs.h"
#include "forecast/parameters/examples.h"
#include "forecast/progress/phase_end.h"
#include "forecast/progress/whole_run.h"

namespace perfcast::forecast {
namespace {

using trace::Sample;
using trace::Series;
using trace::Trace;

// Three whole iterations, of which the first, with its cold caches, is not timed.
constexpr double first_telling_count = 4;
// Several of the scheduler's time slices, so that one lost slice does not double the pace.
constexpr double shortest_watch_seconds = 0.1;
// Calls are less regular than iterations, and set-up makes them too.
constexpr double shortest_call_watch_seconds = 0.5;
// A long job's pace is worth a closer look: until this share of the iterations that its exits foretell is
// done, or for this long.
constexpr double watched_share = 0.01;
constexpr double longest_watch_seconds = 2;
// Only the medians become inputs.
constexpr double any_confidence = 0.9;

// Gathers inputs over the processes. The largest counts, as a job waits for its slowest rank.
class InputSet {
 public:
  void add(const ProbeInput& input, double value, bool settled = true) {
    const auto [known, first] = values_.try_emplace(input.name(), value);
    if (!first) known->second = std::max(known->second, value);
    if (!settled) unsettled_.insert(known->first);
  }

  void add_ranks(const Trace& process) {
    if (process.ranks > 0) add({InputKind::ranks}, process.ranks);
  }

  JobObservation finish(double elapsed, bool has_pace) const {
    return {{{values_.begin(), values_.end()}, std::max(elapsed, 0.0)},
            has_pace,
            {unsettled_.begin(), unsettled_.end()}};
  }

 private:
  std::map<std::string, double> values_;
  std::set<std::string> unsettled_;
};

double seconds_watched(const Phase& phase) {
  return phase.seen - (phase.follows.is_call() ? phase.entered() : phase.first_entered);
}

bool shows_its_pace(const Phase& phase) {
  const double watched = seconds_watched(phase);
  if (phase.follows.is_call()) return watched >= shortest_call_watch_seconds;
  if (watched < shortest_watch_seconds) return false;
  double soonest = 0;
  for (const auto& readings : phase.exits) {
    const double iterations = follow_exit(readings, any_confidence).iterations.median;
    if (iterations >= 1 && (soonest == 0 || iterations < soonest)) soonest = iterations;
  }
  return watched >= longest_watch_seconds || phase.counts.back().value >= watched_share * soonest;
}

// The phase at the first of its exact counts that shows its pace, or at its longest once no more will come.
// So the same iterations are read however long the job has gone on.
std::optional<Phase> first_showing(const trace::TraceView& view, const Series& count, bool is_over) {
  std::optional<Phase> longest;
  for (const Sample& moment : count.ticks.empty() ? count.changes : count.ticks) {
    std::optional<Phase> phase = read_phase(view, count.name, moment.seconds);
    if (!phase || phase->counts.size() < 2 || moment.value < first_telling_count ||
        phase->counts.back().seconds != moment.seconds)
      continue;
    if (shows_its_pace(*phase)) return phase;
    if (!longest || seconds_watched(*phase) > seconds_watched(*longest)) longest = std::move(phase);
  }
  return is_over ? longest : std::nullopt;
}

// Whether it kept its value between two times. What happens as the program winds up does not matter.
bool stays(const Series& series, double from, double until) {
  return series.at(from) == series.at(std::max(from, until));
}

void add_values(const Trace& process, double seconds, double until, InputSet& inputs) {
  for (const Series& series : process.series) {
    const auto value = describes_work(series) ? series.at(seconds) : std::nullopt;
    if (value) inputs.add({InputKind::feature, series.name}, *value, stays(series, seconds, until));
  }
}

void add_counts(const Trace& process, const Phase& phase, double until, InputSet& inputs) {
  const Sample& to = phase.counts.back();
  const Sample& from =
      *std::ranges::lower_bound(phase.counts.begin(), phase.counts.end() - 2,
                                std::max(to.value / pace_window_ratio, 2.0), {}, &Sample::value);
  struct Count {
    double before = 0;
    double after = 0;
    bool settled = true;
  };
  std::map<std::string, Count> counts;  // An inline function has a series in each file that uses it.
  for (const Series& series : process.series) {
    if (!counts_work(series) || !series.at(to.seconds)) continue;
    Count& count = counts[series.name];
    count.before += series.at(from.seconds).value_or(0);
    count.after += *series.at(to.seconds);
    count.settled &= stays(series, from.seconds, until);
  }
  for (const auto& [name, count] : counts) {
    inputs.add({InputKind::feature, name}, count.after, count.settled);
    inputs.add({InputKind::per_iteration, name}, (count.after - count.before) / (to.value - from.value));
  }
}

// The iteration at which an exit is met if its gap goes on closing in a straight line.
double along_a_line(const std::vector<ExitReading>& readings) {
  const ExitReading& to = readings.back();
  const ExitReading& from =
      *std::ranges::lower_bound(readings, to.iteration / pace_window_ratio, {}, &ExitReading::iteration);
  const double gap = to.bound - to.cursor;
  return to.iteration + (to.iteration - from.iteration) * gap / (from.bound - from.cursor - gap);
}

void add_times(const trace::TraceView& view, const Phase& phase, InputSet& inputs) {
  std::vector<PaceMark> marks;
  marks.reserve(phase.counts.size());
  for (const auto& [seconds, count] : phase.counts) marks.push_back({count - 1, seconds});
  const double pace = recent_pace(marks);
  inputs.add({InputKind::pace}, pace);
  for (unsigned number = 0; number < trace::most_exits; ++number) {
    const std::string bound = feature_name(phase.follows.feature, trace::Quantity::bound, number);
    const auto add = [&](bool by_decay, double iterations) {
      if (!std::isfinite(iterations) || iterations < 1) return;
      inputs.add({by_decay ? InputKind::decay_iterations : InputKind::iterations, bound}, iterations);
      inputs.add({by_decay ? InputKind::decay_seconds : InputKind::seconds, bound}, iterations * pace);
    };
    const std::vector<ExitReading>& readings = phase.exits[number];
    const Exit exit = follow_exit(readings, any_confidence);
    add(exit.decays, exit.iterations.median);
    // A stored model may read the plain input of any bound.
    if (const Series* limit = view.find(bound); limit && (exit.decays || exit.iterations.median < 1))
      add(false, readings.empty() ? limit->at(phase.seen).value_or(0) : along_a_line(readings));
  }
  if (const auto projection = project_phase(phase, any_confidence).projection;
      projection && phase.entries == 1)
    inputs.add({InputKind::projection, phase.follows.feature}, projection->end.median - phase.entered());
}

std::optional<JobObservation> observe_phase(const collector::Timeline& timeline, const std::string& feature,
                                            bool ended) {
  InputSet inputs;
  std::optional<double> start;  // all three since 1970
  double seen = 0;
  double until = 0;
  bool too_short = false;
  std::vector<const Trace*> others;
  for (const Trace& process : timeline.traces) {
    const trace::TraceView view(process);
    const Series* count = view.find(feature);
    const Series* entries = view.find(feature_name(feature, trace::Quantity::entries));
    const bool is_over =
        ended || process.ended || (entries && entries->changes.back().value > most_main_entries);
    const std::optional<Phase> phase = count ? first_showing(view, *count, is_over) : std::nullopt;
    if (!phase) {
      // A rank may make a call only as it sets up, but one that has entered the loop is waited for.
      const bool has_entered = count && !count->ticks.empty();
      if (has_entered && !is_over) return std::nullopt;
      too_short |= has_entered;
      if (!has_entered) others.push_back(&process);
      continue;
    }
    // At least half-way through the phase.
    const double late = (count->ticks.empty() ? count->changes : count->ticks).back().seconds;
    inputs.add_ranks(process);
    add_times(view, *phase, inputs);
    add_values(process, phase->seen, late, inputs);
    add_counts(process, *phase, late, inputs);
    // Other nodes' clocks may be off, so the first rank's is the one to trust.
    if (!start) start = process.started + phase->first_entered;
    seen = std::max(seen, process.started + phase->seen);
    until = std::max(until, process.started + late);
  }
  if (!start) return too_short ? std::optional(JobObservation{}) : std::nullopt;
  for (const Trace* process : others) {
    add_values(*process, seen - process->started, until - process->started, inputs);
    inputs.add_ranks(*process);
  }
  return inputs.finish(*start - timeline.launched, true);
}

std::optional<JobObservation> observe_values(const collector::Timeline& timeline) {
  InputSet inputs;
  std::optional<double> ready;
  for (const Trace& process : timeline.traces) {
    if (!is_instrumented(process) || process.snapshots.empty()) continue;
    const trace::TraceView view(process);
    inputs.add_ranks(process);
    if (!ready) ready = process.started + view.ready_at();
    for (const Series& series : process.series) {
      if (!describes_work(series)) continue;
      inputs.add({InputKind::feature, series.name}, series.changes.back().value,
                 series.changes.size() == 1 && comes_early(series, view));
    }
  }
  return ready ? std::optional(inputs.finish(*ready - timeline.launched, false)) : std::nullopt;
}

}  // namespace

std::optional<JobObservation> observe(const collector::Timeline& timeline, const std::string& main_phase,
                                      bool ended) {
  return main_phase.empty() ? observe_values(timeline) : observe_phase(timeline, main_phase, ended);
}

void add_parameters(const base::Params& params, models::Question& question) {
  const auto pace = question.inputs.find(ProbeInput{InputKind::pace}.name());
  const auto tells_length = [](const auto& input) { return ProbeInput::named(input.first).is_seconds(); };
  if (pace == question.inputs.end() || std::ranges::any_of(question.inputs, tells_length)) return;
  for (const auto& [name, value] : inputs_from(params)) {
    question.inputs[ProbeInput{InputKind::parameter, name}.name()] = value;
    if (const double* number = std::get_if<double>(&value); number && *number > 0)
      question.inputs[ProbeInput{InputKind::parameter_seconds, name}.name()] =
          *number * std::get<double>(pace->second);
  }
}

}  // namespace perfcast::forecast
