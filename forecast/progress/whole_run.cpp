#include "forecast/progress/whole_run.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "forecast/progress/phases.h"

namespace perfcast::forecast {
namespace {

using trace::Trace;

constexpr double least_share = 0.4;  // of the run, once MPI has started
constexpr double as_long = 0.7;      // of the longest life; lives are known to about a third
// With fewer for each entry, the iterations are phases or retries.
constexpr double fewest_main_iterations = 4;
// A call that comes once in a step does so on any number of ranks, but one that comes seldom is slow to show
// a pace.
constexpr double slowest_call_seconds = 0.05;
// A value that first comes later than this share of the run is not worth waiting for.
constexpr double early_share = 0.1;

// In seconds since 1970.
struct Stage {
  double start = 0;
  double end = 0;
};

// In a probe, the guard's delay is taken off each process by itself.
double slack_of(const Stage& stage) { return std::min(0.03, (stage.end - stage.start) / 20); }

std::vector<Stage> find_stages(const collector::Timeline& timeline) {
  std::vector<Stage> processes;
  for (const Trace& process : timeline.traces) {
    if (is_instrumented(process))
      processes.push_back(
          {process.started, process.ended ? process.started + last_snapshot(process) : INFINITY});
  }
  std::ranges::sort(processes, {}, &Stage::start);
  std::vector<Stage> stages;
  for (const Stage& process : processes) {
    if (stages.empty() || process.start > stages.back().end - slack_of(stages.back()))
      stages.push_back(process);
    stages.back().end = std::max(stages.back().end, process.end);
  }
  return stages;
}

struct Life {
  double share = 0;  // of its process's
  Phase last;        // that it was seen advancing
};

// Each snapshot stands for the time up to half-way to its neighbours, and the last, at the exit, for none.
std::map<std::string, Life> lives_in(const Trace& process) {
  const trace::TraceView view(process);
  const std::vector<double>& times = process.snapshots;
  const double seconds = last_snapshot(process) - view.ready_at();
  std::map<std::string, Life> lives;
  for (size_t i = 1; i + 1 < times.size(); ++i) {
    const double until = i + 2 == times.size() ? times.back() : (times[i] + times[i + 1]) / 2;
    // The many early ones add little.
    if (times[i] - view.ready_at() < seconds / 50) continue;
    for (Phase& phase : read_phases(view, times[i])) {
      if (phase.has_stalled() || (phase.entries == 1 && phase.is_in_first_iteration()) ||
          (phase.follows.is_call() && is_instrumented(process)))
        continue;
      Life& life = lives[phase.follows.feature];
      life = {life.share + (until - (times[i - 1] + times[i]) / 2) / seconds, std::move(phase)};
    }
  }
  std::erase_if(lives, [&](const auto& life) {
    const double entries = life.second.last.entries;
    return entries > most_main_entries ||
           view.find(life.first)->changes.back().value < fewest_main_iterations * entries;
  });
  return lives;
}

// Lower is better.
auto rank_of(const Life& life) {
  const Phase& phase = life.last;
  const bool is_slow = phase.follows.is_call() && phase.mean_pace() > slowest_call_seconds;
  return std::tuple(phase.follows.is_call(), is_slow, phase.entries, (is_slow ? 1 : -1) * phase.mean_pace());
}

}  // namespace

collector::Timeline stage_of(collector::Timeline timeline, size_t stage) {
  const std::vector<Stage> stages = find_stages(timeline);
  if (stages.empty()) return timeline;
  std::erase_if(timeline.traces, [&](const Trace& process) {
    return stage >= stages.size() || !is_instrumented(process) || process.started < stages[stage].start ||
           process.started > stages[stage].end;
  });
  return timeline;
}

size_t count_stages(const collector::Timeline& timeline) {
  return std::max<size_t>(find_stages(timeline).size(), 1);
}

size_t stage_at(const collector::Timeline& timeline, double moment) {
  const std::vector<Stage> stages = find_stages(timeline);
  return std::max<size_t>(std::ranges::upper_bound(stages, moment, {}, &Stage::start) - stages.begin(), 1) -
         1;
}

size_t find_longest_stage(const collector::Timeline& timeline) {
  const std::vector<Stage> stages = find_stages(timeline);
  return std::ranges::max_element(stages, {}, [](const Stage& stage) { return stage.end - stage.start; }) -
         stages.begin();
}

std::vector<std::string> find_main_phases(const collector::Timeline& stage) {
  double longest_process = 0;
  for (const Trace& process : stage.traces)
    longest_process = std::max(longest_process, last_snapshot(process));
  std::vector<Life> lives;
  double longest = 0;
  for (const Trace& process : stage.traces) {
    // A helper that the program forks may have a loop of its own.
    if (!is_output(process) && last_snapshot(process) < as_long * longest_process) continue;
    for (auto& [feature, life] : lives_in(process)) {
      if (is_instrumented(process)) longest = std::max(longest, life.share);
      lives.push_back(std::move(life));
    }
  }
  std::ranges::stable_sort(lives, {}, rank_of);
  std::vector<std::string> features;
  for (const auto& [share, phase] : lives) {
    if (share >= std::max(least_share, as_long * longest) &&
        std::ranges::count(features, phase.follows.feature) == 0)
      features.push_back(phase.follows.feature);
  }
  return features;
}

std::string find_anchor(const collector::Timeline& stage) {
  std::pair<double, std::string> busiest;
  for (const Trace& process : stage.traces) {
    const trace::TraceView view(process);
    const double half_way = (view.ready_at() + last_snapshot(process)) / 2;
    for (const trace::LoopSeries& loop : view.loops()) {
      const trace::Sample& last = loop.count->changes.back();
      for (const trace::Series* sign : {loop.count, loop.exits.front().bound}) {
        if (last.seconds >= half_way && sign && comes_early(*sign, view))
          busiest = std::max(busiest, {last.value, sign->name});
      }
    }
  }
  return busiest.second;
}

bool has_feature(const collector::Timeline& timeline, const std::string& name) {
  return std::ranges::any_of(timeline.traces, [&](const Trace& process) {
    return std::ranges::count(process.series, name, &trace::Series::name) > 0;
  });
}

bool comes_early(const trace::Series& series, const trace::TraceView& view) {
  const std::vector<double>& snapshots = view.process().snapshots;
  // It was set at some time after the snapshot before the one that shows it.
  const auto shown = std::ranges::lower_bound(snapshots, series.changes.front().seconds);
  const double unset_until = shown == snapshots.begin() ? 0 : *std::prev(shown);
  return unset_until <= std::lerp(view.ready_at(), snapshots.back(), early_share);
}

bool comes_early(const std::string& feature, const collector::Timeline& stage) {
  return std::ranges::any_of(stage.traces, [&](const Trace& process) {
    const trace::TraceView view(process);
    return view.find(feature) && comes_early(*view.find(feature), view);
  });
}

}  // namespace perfcast::forecast
