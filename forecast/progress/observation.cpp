#include "forecast/progress/observation.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "forecast/parameters/parameters.h"
#include "forecast/progress/calls.h"
#include "forecast/progress/course.h"
#include "instrument/trace/gpu_features.h"

namespace perfcast::forecast {
namespace {

using trace::Kind;
using trace::Role;
using trace::Sample;
using trace::Series;
using trace::Trace;

// Three whole iterations, of which the first, with its cold caches, is not timed.
constexpr double fewest_iterations = 4;
// Several of the scheduler's time slices, so that one lost slice does not double the pace.
constexpr double shortest_watch_seconds = 0.1;
// A long job's pace is worth a closer look: until this share of the iterations that its bounds foretell
// is done, or for this long.
constexpr double watched_share = 0.01;
constexpr double longest_watch_seconds = 2;
// The pace is that of the last seven eighths of the iterations seen.
constexpr double window_ratio = 8;
// Calls are less regular than iterations, and set-up makes them too.
constexpr double shortest_call_watch_seconds = 0.5;
// A value that first comes later than this share of the run is not worth waiting for.
constexpr double early_share = 0.1;

// Two ticks of the main loop, each with a snapshot.
struct Window {
  Sample from;
  Sample to;

  double iterations() const { return to.value - from.value; }
  double pace() const { return (to.seconds - from.seconds) / iterations(); }
};

const Series* find_ticking(const Trace& process, const std::string& name) {
  const auto found = std::ranges::find_if(
      process.series, [&](const Series& s) { return !s.ticks.empty() && s.name == name; });
  return found == process.series.end() ? nullptr : &*found;
}

std::string cursor_of(std::string bound) { return bound.replace(bound.rfind(".bound"), 6, ".cursor"); }

// For each of the loop's bounds, the iteration that meets it if the gap between the comparison's two
// sides goes on closing in a straight line, or by a factor, as a residual does.
std::map<std::string, double> foretold_iterations(const Trace& process, const Series& loop,
                                                  const Window& window) {
  std::map<std::string, double> foretold;
  for (const Series& bound : process.series) {
    if (bound.role != Role::bound || !bound.name.starts_with(loop.name + ".bound") ||
        !bound.at(window.from.seconds))
      continue;
    double iterations = *bound.at(window.to.seconds);  // A loop over iterators has only its trip count.
    const auto cursor = std::ranges::find(process.series, cursor_of(bound.name), &Series::name);
    if (cursor != process.series.end() && cursor->at(window.from.seconds)) {
      const auto gap = [&](const Sample& tick) {
        return *bound.at(tick.seconds) - *cursor->at(tick.seconds);
      };
      const auto log_gap = [&](const Sample& tick) {
        return std::log(*bound.at(tick.seconds) / *cursor->at(tick.seconds));
      };
      const auto closed_at = [&](const auto& distance) {
        return window.to.value - 1 +
               window.iterations() * distance(window.to) / (distance(window.from) - distance(window.to));
      };
      iterations = closed_at(gap);
      const double moving = *cursor->at(window.to.seconds);
      if (moving != std::trunc(moving) && gap(window.to) < 0)
        foretold[std::string(bound.name).append(by_decay)] = closed_at(log_gap);
    }
    foretold[bound.name] = iterations;
  }
  std::erase_if(foretold, [](const auto& bound) { return !std::isfinite(bound.second) || bound.second < 1; });
  return foretold;
}

bool shows_the_pace(const Trace& process, const Series& loop, const Window& window) {
  const double watched = window.to.seconds - loop.ticks.front().seconds;
  if (watched < shortest_watch_seconds) return false;
  const auto foretold = foretold_iterations(process, loop, window);
  return watched >= longest_watch_seconds || foretold.empty() ||
         std::ranges::any_of(
             foretold, [&](const auto& bound) { return window.to.value >= watched_share * bound.second; });
}

std::optional<Window> find_window(const Trace& process, const Series& loop, bool ended) {
  std::vector<Sample> ticks;
  std::optional<Window> window;
  for (const Sample& tick : loop.ticks) {
    if (tick.value < 2 || !std::ranges::binary_search(process.snapshots, tick.seconds)) continue;
    if (tick.value >= fewest_iterations && !ticks.empty()) {
      const auto from = std::ranges::lower_bound(ticks.begin(), ticks.end() - 1, tick.value / window_ratio,
                                                 {}, &Sample::value);
      window = {*from, tick};
      if (shows_the_pace(process, loop, *window)) return window;
    }
    ticks.push_back(tick);
  }
  return ended ? window : std::nullopt;
}

bool is_gpu_size(const Series& series) { return series.kind == Kind::gpu && trace::is_gpu_size(series.name); }

bool is_count(const Series& series) {
  if (series.kind == Kind::gpu) return !is_gpu_size(series) && !series.name.ends_with(trace::seconds_ending);
  return series.role == Role::none && (series.kind == Kind::loop || series.kind == Kind::branch ||
                                       (series.kind == Kind::mpi && !series.name.ends_with(".seconds")));
}

bool is_value(const Series& series) {
  if (is_gpu_size(series)) return true;
  return series.kind == Kind::value && series.role != Role::cursor;
}

// Gathers inputs over the processes. The largest counts, as a job waits for its slowest rank.
class Inputs {
 public:
  void add(const std::string& name, double value, bool settled = true) {
    const auto [known, first] = values_.try_emplace(name, value);
    if (!first) known->second = std::max(known->second, value);
    if (!settled) unsettled_.insert(name);
  }

  void add_ranks(const Trace& process) {
    if (process.ranks > 0) add(ranks_input, process.ranks);
  }

  Observation finish(double elapsed) const {
    return {{{values_.begin(), values_.end()}, std::max(elapsed, 0.0)},
            {unsettled_.begin(), unsettled_.end()}};
  }

 private:
  std::map<std::string, double> values_;
  std::set<std::string> unsettled_;
};

// Whether it kept its value between two times. What happens as the program winds up does not matter.
bool stays(const Series& series, double from, double until) {
  return series.at(from) == series.at(std::max(from, until));
}

void add_values(const Trace& process, double seconds, double until, Inputs& inputs) {
  for (const Series& series : process.series) {
    const auto value = is_value(series) ? series.at(seconds) : std::nullopt;
    if (value) inputs.add(series.name, *value, stays(series, seconds, until));
  }
}

void add_counts(const Trace& process, const Window& window, double until, Inputs& inputs) {
  struct Count {
    double before = 0;
    double after = 0;
    bool settled = true;
  };
  std::map<std::string_view, Count> counts;  // An inline function has a series in each file that uses it.
  for (const Series& series : process.series) {
    if (!is_count(series) || !series.at(window.to.seconds)) continue;
    Count& count = counts[series.name];
    count.before += series.at(window.from.seconds).value_or(0);
    count.after += *series.at(window.to.seconds);
    count.settled &= stays(series, window.from.seconds, until);
  }
  for (const auto& [name, count] : counts) {
    inputs.add(std::string(name), count.after, count.settled);
    inputs.add(std::string(name).append(per_iteration), (count.after - count.before) / window.iterations());
  }
}

std::optional<Observation> observe_loop(const collector::Timeline& timeline, const std::string& main_loop,
                                        bool ended) {
  Inputs inputs;
  std::optional<double> loop_start;  // all three since 1970
  double seen = 0;
  double until = 0;
  bool too_short = false;
  std::vector<const Trace*> others;
  for (const Trace& process : timeline.traces) {
    const Series* loop = find_ticking(process, main_loop);
    if (!loop) {
      others.push_back(&process);
      continue;
    }
    // Only a loop's first entry has snapshots at its ticks, so there is no more to wait for after it.
    const auto entries = std::ranges::find(process.series, main_loop + ".entries", &Series::name);
    const bool over =
        ended || process.ended || (entries != process.series.end() && entries->changes.back().value > 1);
    const auto window = find_window(process, *loop, over);
    if (!window && !over) return std::nullopt;
    too_short |= !window;
    if (!window) continue;
    inputs.add_ranks(process);
    inputs.add(pace_input, window->pace());
    const double last_tick = loop->ticks.back().seconds;  // At least half-way through the loop.
    add_values(process, window->to.seconds, last_tick, inputs);
    add_counts(process, *window, last_tick, inputs);
    for (const auto& [bound, iterations] : foretold_iterations(process, *loop, *window)) {
      inputs.add(std::string(bound).append(as_iterations), iterations);
      inputs.add(std::string(bound).append(as_seconds), iterations * window->pace());
    }
    if (const auto seconds = projected_loop_seconds(process, main_loop, window->to.seconds))
      inputs.add(std::string(main_loop).append(projected_loop).append(as_seconds), *seconds);
    until = std::max(until, process.started + last_tick);
    // Other nodes' clocks may be off, so the first rank's is the one to trust.
    if (!loop_start) loop_start = process.started + loop->ticks.front().seconds;
    seen = std::max(seen, process.started + window->to.seconds);
  }
  if (!loop_start) return too_short ? std::optional(Observation{}) : std::nullopt;
  for (const Trace* process : others) {
    add_values(*process, seen - process->started, until - process->started, inputs);
    if (main_loop == output_loop) inputs.add_ranks(*process);
  }
  return inputs.finish(*loop_start - timeline.launched);
}

// The first even stretch that is long enough, or the longest of a job that has ended.
std::optional<Window> find_call_window(const Series& calls, bool ended) {
  std::optional<Window> longest;
  const auto seconds = [](const Window& window) { return window.to.seconds - window.from.seconds; };
  for (size_t seen = 1; seen <= calls.changes.size(); ++seen) {
    const auto stretch = even_stretch(std::span(calls.changes).first(seen));
    if (stretch.empty()) continue;
    const Window window{stretch.front(), stretch.back()};
    if (seconds(window) >= shortest_call_watch_seconds) return window;
    if (!longest || seconds(window) > seconds(*longest)) longest = window;
  }
  return ended ? longest : std::nullopt;
}

std::optional<Observation> observe_calls(const collector::Timeline& timeline, const std::string& name,
                                         bool ended) {
  Inputs inputs;
  std::optional<double> steps_start;
  for (const Trace& process : timeline.traces) {
    const auto calls = std::ranges::find(process.series, name, &Series::name);
    const auto window =
        calls == process.series.end() ? std::nullopt : find_call_window(*calls, ended || process.ended);
    if (!window) continue;
    inputs.add_ranks(process);
    inputs.add(pace_input, window->pace());
    add_counts(process, *window, process.snapshots.back(), inputs);
    const double start =
        std::max(window->from.seconds - window->from.value * window->pace(), ready_at(process));
    if (!steps_start) steps_start = process.started + start;
  }
  return steps_start ? std::optional(inputs.finish(*steps_start - timeline.launched)) : std::nullopt;
}

std::optional<Observation> observe_values(const collector::Timeline& timeline) {
  Inputs inputs;
  std::optional<double> ready;
  for (const Trace& process : timeline.traces) {
    if (process.sources.empty() || process.snapshots.empty()) continue;
    inputs.add_ranks(process);
    if (!ready) ready = process.started + ready_at(process);
    for (const Series& series : process.series) {
      if (!is_value(series)) continue;
      inputs.add(series.name, series.changes.back().value,
                 series.changes.size() == 1 && comes_early(series, process));
    }
  }
  if (!ready) return std::nullopt;
  return inputs.finish(*ready - timeline.launched);
}

}  // namespace

std::vector<std::string> features_behind(const std::string& input) {
  if (input == pace_input || input == ranks_input || input.starts_with(parameter_prefix)) return {};
  if (const std::string suffix = std::string(projected_loop).append(as_seconds); input.ends_with(suffix))
    return features_of_course(input.substr(0, input.size() - suffix.size()));
  if (input.ends_with(per_iteration)) return {input.substr(0, input.size() - per_iteration.size())};
  for (const std::string_view suffix : {as_iterations, as_seconds}) {
    if (!input.ends_with(suffix)) continue;
    std::string bound = input.substr(0, input.size() - suffix.size());
    if (bound.ends_with(by_decay)) bound.resize(bound.size() - by_decay.size());
    return {bound, cursor_of(bound)};
  }
  return {input};
}

std::string parameter_behind(const std::string& input) {
  if (!input.starts_with(parameter_prefix)) return {};
  const std::string name = input.substr(parameter_prefix.size());
  return name.ends_with(as_seconds) ? name.substr(0, name.size() - as_seconds.size()) : name;
}

void add_parameters(const base::Params& params, models::Question& question) {
  const auto pace = question.inputs.find(pace_input);
  const auto tells_length = [](const auto& input) { return input.first.ends_with(as_seconds); };
  if (pace == question.inputs.end() || std::ranges::any_of(question.inputs, tells_length)) return;
  for (const auto& [name, value] : inputs_from(params)) {
    const std::string input = std::string(parameter_prefix) + name;
    question.inputs[input] = value;
    if (const double* number = std::get_if<double>(&value); number && *number > 0)
      question.inputs[input + std::string(as_seconds)] = *number * std::get<double>(pace->second);
  }
}

bool comes_early(const Series& series, const Trace& process) {
  // It was set at some time after the snapshot before the one that shows it.
  const auto shown = std::ranges::lower_bound(process.snapshots, series.changes.front().seconds);
  const double unset_until = shown == process.snapshots.begin() ? 0 : *std::prev(shown);
  const double start = ready_at(process);
  return unset_until <= start + early_share * (process.snapshots.back() - start);
}

double ready_at(const Trace& process) {
  for (const Series& series : process.series) {
    if (!series.name.starts_with("MPI_Init") || !series.name.ends_with(".seconds")) continue;
    const auto done =
        std::ranges::find_if(series.changes, [](const Sample& spent) { return spent.value > 0; });
    if (done != series.changes.end()) return done->seconds;
  }
  return 0;
}

std::optional<Observation> observe(const collector::Timeline& timeline, const std::string& main_loop,
                                   bool ended) {
  if (!repeated_call(main_loop).empty()) return observe_calls(timeline, main_loop, ended);
  return main_loop.empty() ? observe_values(timeline) : observe_loop(timeline, main_loop, ended);
}

}  // namespace perfcast::forecast
