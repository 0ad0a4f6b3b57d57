#include "forecast/progress/probe_point.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "forecast/progress/calls.h"
#include "forecast/progress/course.h"
#include "forecast/progress/observation.h"

namespace perfcast::forecast {
namespace {

using trace::Series;
using trace::Trace;

constexpr double least_share = 0.4;  // of the run, once MPI has started
constexpr double as_long = 0.7;      // of the longest life; lives are known to about a third
// With fewer for each entry, the iterations are phases or retries.
constexpr double fewest_main_iterations = 4;
// A loop that is entered anew in every step is inside the main loop, and its first entries say little.
constexpr double most_entries = 32;

// A loop over an input deck's commands spans the run too, but one of its iterations takes nearly all the
// time. So each half of the ticked iterations, and all of them within the loop's life, need this share.
constexpr double least_even_share = 0.08;

double last_snapshot(const Trace& process) {
  return process.snapshots.empty() ? 0 : process.snapshots.back();
}

// In seconds since 1970.
struct Span {
  double start = 0;
  double end = 0;
};

std::vector<Span> find_stages(const collector::Timeline& timeline) {
  std::vector<Span> processes;
  for (const Trace& process : timeline.traces) {
    if (process.sources.empty()) continue;
    processes.push_back(
        {process.started, process.ended ? process.started + last_snapshot(process) : INFINITY});
  }
  std::ranges::sort(processes, {}, &Span::start);
  std::vector<Span> stages;
  for (const Span& process : processes) {
    if (stages.empty() || process.start > stages.back().end) stages.push_back(process);
    stages.back().end = std::max(stages.back().end, process.end);
  }
  return stages;
}

struct Candidate {
  std::string name;
  double share = 0;
  double entries = 0;
  double iterations = 0;
};

void add_candidates(const Trace& process, std::vector<Candidate>& candidates) {
  std::map<std::string, double> entries;
  for (const Series& series : process.series) {
    if (series.role == trace::Role::entries) entries[series.name] += series.changes.back().value;
  }
  for (const Series& loop : process.series) {
    if (loop.ticks.size() < 3) continue;
    Candidate candidate{loop.name, 0, entries[loop.name + ".entries"], loop.changes.back().value};
    if (candidate.entries > most_entries || candidate.iterations < fewest_main_iterations * candidate.entries)
      continue;
    // Its end lies between two snapshots. The pace up to its last tick tells where, unless it has slowed
    // down.
    const double start = loop.ticks.front().seconds;
    const double pace = (loop.ticks.back().seconds - start) / (loop.ticks.back().value - 1);
    const double last_seen = loop.changes.back().seconds;
    const auto showing = std::ranges::lower_bound(process.snapshots, last_seen);
    const double alive = showing == process.snapshots.begin() ? 0 : *std::prev(showing);
    const double end = std::max(alive, std::min(start + pace * candidate.iterations, last_seen + pace));
    const double ticked = loop.ticks.back().seconds - start;
    const double first_half = loop.ticks[loop.ticks.size() - 2].seconds - start;
    if (std::min(first_half, ticked - first_half) < least_even_share * ticked ||
        ticked < least_even_share * (end - start))
      continue;
    candidate.share = (end - start) / (process.snapshots.back() - ready_at(process));
    candidates.push_back(candidate);
  }
}

}  // namespace

collector::Timeline stage_of(collector::Timeline timeline, size_t stage) {
  const std::vector<Span> stages = find_stages(timeline);
  if (stages.empty()) return timeline;
  std::erase_if(timeline.traces, [&](const Trace& process) {
    return stage >= stages.size() || process.sources.empty() || process.started < stages[stage].start ||
           process.started > stages[stage].end;
  });
  return timeline;
}

bool has_feature(const collector::Timeline& timeline, const std::string& name) {
  return std::ranges::any_of(timeline.traces, [&](const Trace& process) {
    return std::ranges::count(process.series, name, &Series::name) > 0;
  });
}

bool shows_early(const collector::Timeline& stage, const std::string& name) {
  return std::ranges::any_of(stage.traces, [&](const Trace& process) {
    const auto series = std::ranges::find(process.series, name, &Series::name);
    return series != process.series.end() && comes_early(*series, process);
  });
}

size_t find_longest_stage(const collector::Timeline& timeline) {
  const std::vector<Span> stages = find_stages(timeline);
  return std::ranges::max_element(stages, {}, [](const Span& stage) { return stage.end - stage.start; }) -
         stages.begin();
}

std::string find_anchor(const collector::Timeline& stage) {
  std::pair<double, std::string> busiest;
  for (const Trace& process : stage.traces) {
    const double half_way = (ready_at(process) + last_snapshot(process)) / 2;
    std::map<std::string_view, const Series*> by_name;
    for (const Series& series : process.series) by_name[series.name] = &series;
    for (const Series& loop : process.series) {
      if (loop.kind != trace::Kind::loop || loop.role != trace::Role::none ||
          loop.changes.back().seconds < half_way)
        continue;
      for (const std::string& name : {loop.name, loop.name + ".bound1"}) {
        const auto sign = by_name.find(name);
        if (sign != by_name.end() && comes_early(*sign->second, process))
          busiest = std::max(busiest, {loop.changes.back().value, name});
      }
    }
  }
  return busiest.second;
}

std::vector<std::string> find_pacemakers(const collector::Timeline& timeline) {
  // A call that comes once in a step does so on any number of ranks, but one that comes seldom is slow to
  // show a pace.
  constexpr double least_calls_per_second = 20;
  std::vector<std::pair<double, std::string>> ranked;
  for (const Trace& process : timeline.traces) {
    for (const Series& series : process.series) {
      if (series.name == output_loop) ranked.emplace_back(-1, series.name);
      if (repeated_call(series.name).empty()) continue;
      const std::span<const trace::Sample> counts = series.changes;
      // The last sample may hold what the job does as it winds up.
      for (const auto stretch : {even_stretch(counts), even_stretch(counts.first(counts.size() - 1))}) {
        const double seconds = stretch.empty() ? 0 : stretch.back().seconds - stretch.front().seconds;
        if (seconds <= least_share * (last_snapshot(process) - ready_at(process))) continue;
        const double rate = (stretch.back().value - stretch.front().value) / seconds;
        ranked.emplace_back(rate >= least_calls_per_second ? 1 - 1 / rate : 1 + 1 / rate, series.name);
      }
    }
  }
  std::ranges::sort(ranked);
  std::vector<std::string> names;
  for (const auto& [rank, name] : ranked) {
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return names;
}

std::string find_main_loop(const collector::Timeline& stage) {
  double longest_process = 0;
  for (const Trace& process : stage.traces)
    longest_process = std::max(longest_process, last_snapshot(process));
  std::vector<Candidate> candidates;
  for (const Trace& process : stage.traces) {
    // A helper that the program forks may have a loop of its own.
    if (last_snapshot(process) >= as_long * longest_process) add_candidates(process, candidates);
  }
  if (candidates.empty()) return {};
  const double longest = std::ranges::max(candidates, {}, &Candidate::share).share;
  std::erase_if(candidates,
                [&](const Candidate& c) { return c.share < std::max(least_share, as_long * longest); });
  if (candidates.empty()) return {};
  return std::ranges::min(candidates, {},
                          [](const Candidate& c) { return std::tie(c.entries, c.iterations); })
      .name;
}

}  // namespace perfcast::forecast
