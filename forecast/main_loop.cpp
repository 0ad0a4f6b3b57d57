#include "forecast/main_loop.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "forecast/observation.h"

namespace perfcast::forecast {
namespace {

using trace::Series;
using trace::Trace;

constexpr double least_share = 0.4;  // of the run, once MPI has started
constexpr double as_long = 0.7;      // of the longest life; lives are known to about a third
// With fewer for each entry, the iterations are phases or retries.
constexpr double fewest_iterations = 4;
// A loop that is entered anew in every step is inside the main loop, and its first entries say little.
constexpr double most_entries = 32;

struct Candidate {
  std::string name;
  double share = 0;
  double entries = 0;
  double iterations = 0;
};

void add_candidates(const Trace& process, std::vector<Candidate>& candidates) {
  std::map<std::string_view, double> entries;
  for (const Series& series : process.series) {
    if (series.role == trace::Role::entries) entries[series.name] += series.changes.back().value;
  }
  for (const Series& loop : process.series) {
    if (loop.ticks.size() < 3) continue;
    Candidate candidate{loop.name, 0, entries[loop.name + ".entries"], loop.changes.back().value};
    if (candidate.entries > most_entries || candidate.iterations < fewest_iterations * candidate.entries)
      continue;
    // Its end lies between two snapshots. The pace up to its last tick tells where, unless it has slowed
    // down.
    const double start = loop.ticks.front().seconds;
    const double pace = (loop.ticks.back().seconds - start) / (loop.ticks.back().value - 1);
    const double last_seen = loop.changes.back().seconds;
    const auto showing = std::ranges::lower_bound(process.snapshots, last_seen);
    const double alive = showing == process.snapshots.begin() ? 0 : *std::prev(showing);
    const double end = std::max(alive, std::min(start + pace * candidate.iterations, last_seen + pace));
    candidate.share = (end - start) / (process.snapshots.back() - ready_at(process));
    candidates.push_back(candidate);
  }
}

}  // namespace

std::string find_main_loop(const collector::Timeline& timeline) {
  double longest_process = 0;
  for (const Trace& process : timeline.traces) {
    if (!process.snapshots.empty()) longest_process = std::max(longest_process, process.snapshots.back());
  }
  std::vector<Candidate> candidates;
  for (const Trace& process : timeline.traces) {
    // A script may run small programs before and after the real one.
    if (!process.snapshots.empty() && process.snapshots.back() >= as_long * longest_process)
      add_candidates(process, candidates);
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
