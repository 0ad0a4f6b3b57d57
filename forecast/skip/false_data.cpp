#include "forecast/skip/false_data.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <set>

#include "forecast/skip/periods.h"
#include "instrument/trace/system_features.h"

namespace perfcast::forecast {
namespace {

namespace trait = trace::trait;

// A loop fills memory if it is on course to raise the process's peak by this share, and has begun to.
constexpr double filled_share = 0.25;
constexpr double least_filled_bytes = 1 << 19;
// Work in proportion to the data stands to the whole loop as it does to the part that ran. Up to this share
// of that, it only widens the interval.
constexpr double slight_share = 0.5;
constexpr double catching_up_ratio = 1.6;

bool fills_memory(const trace::TraceView& view, const trace::LoopVisit& visit, double seconds) {
  const trace::Series* memory = view.find(trace::peak_memory_bytes);
  if (!memory) return false;
  const auto half_way = std::ranges::upper_bound(
      memory->changes, (visit.entered + last_snapshot(view.process())) / 2, {}, &trace::Sample::seconds);
  if (half_way == memory->changes.begin() || half_way == memory->changes.end()) return false;
  const trace::Sample& earlier = *std::prev(half_way);
  const trace::Sample& latest = memory->changes.back();
  const double growth = latest.value - earlier.value;
  return earlier.seconds >= visit.entered && growth > least_filled_bytes &&
         growth / (latest.seconds - earlier.seconds) * seconds > filled_share * latest.value;
}

// Of one permit, in seconds since 1970.
struct SkipSpan {
  double entered = INFINITY;
  double first = INFINITY;
  double last_exit = 0;
  double seconds_run = 0;
  bool is_over = true;
};

SkipSpan span_of(const collector::Timeline& timeline, const Permit& permit) {
  SkipSpan span;
  for (const trace::Trace& process : timeline.traces) {
    for (const trace::LoopVisit& visit : process.visits) {
      if (!permit.covers(process, visit) || !first_skip(visit)) continue;
      span.entered = std::min(span.entered, process.started + visit.entered);
      span.first = std::min(span.first, process.started + *first_skip(visit));
      span.last_exit = std::max(span.last_exit, process.started + visit.checks.back().resumed);
      span.seconds_run = std::max(span.seconds_run, visit.checks.back().resumed - visit.entered);
      span.is_over &= process.ended || !is_running(process, visit);
    }
  }
  return span;
}

// Tells where a later loop's bound has come from by its value, as that works across files and libraries.
class Provenance {
 public:
  Provenance(const trace::TraceView& view, double skipped, const std::vector<std::string>& command)
      : view_(view), skipped_(skipped) {
    for (const std::string& word : command) {
      const size_t digits = word.find_first_of("0123456789");
      if (digits != std::string::npos) earlier_.insert(std::strtod(word.c_str() + digits, nullptr));
    }
    for (const trace::Series& series : view.process().series) {
      if (!describes_work(series)) continue;
      for (const auto& [seconds, value] : series.changes) {
        if (seconds <= skipped) earlier_.insert(value);
        if (seconds > skipped && series.role == trace::Role::clock) timed_.insert(value);
      }
    }
  }

  // What is wrong with its count; null if nothing is.
  const char* fault_of(const SkippableLoop& loop, const SkippableLoop& cause) const {
    const auto series = std::ranges::find(view_.loops(), loop.place.feature,
                                          [](const trace::LoopSeries& one) { return one.count->name; });
    if (series == view_.loops().end() || loop.has(trait::constant_trips) || !series->exits.front().bound)
      return nullptr;
    // A loop that ran before the skip, in each step, has counts of its own kind.
    if (series->count->at(skipped_) && loop.key != cause.key) return nullptr;
    const double bound = series->exits.front().bound->changes.back().value;
    if (bound > 1 && is_near(timed_, bound) && !is_near(earlier_, bound)) return "a timer";
    const bool is_known =
        is_near(earlier_, bound) || std::ranges::any_of(earlier_, [&](double factor) {
          return factor > 1 && std::fmod(bound, factor) == 0 && earlier_.contains(bound / factor);
        });
    return cause.has(trait::keeps_integers) && !is_known ? "the results" : nullptr;
  }

 private:
  // The optimiser may compare with one more or less.
  static bool is_near(const std::set<double>& values, double value) {
    const auto next = values.lower_bound(value - 1);
    return next != values.end() && *next <= value + 1;
  }

  const trace::TraceView& view_;
  double skipped_;
  std::set<double> earlier_;
  std::set<double> timed_;
};

bool has_reached(const collector::Timeline& timeline, const Follower& follower) {
  return std::ranges::any_of(timeline.traces, [&](const trace::Trace& process) {
    return std::ranges::any_of(process.series, [&](const trace::Series& series) {
      return series.kind == trace::Kind::loop && series.line == follower.place().line &&
             series.file == follower.place().file;
    });
  });
}

std::string suspect_followers(const Aftermath& job, const Permit& permit, const SkipSpan& span) {
  const collector::Timeline& timeline = job.timeline;
  const std::string skipped = describe(permit.loop.place);
  if (permit.sequel->is_in_unseen_loop) return fmt::format("a loop around {} may end on false data", skipped);
  for (const Follower& follower : permit.sequel->followers) {
    const bool is_reached = has_reached(timeline, follower);
    if (is_reached && permit.builds_data)
      return fmt::format("{} ran on false data, as {} was skipped", describe(follower.place()), skipped);
    if (!is_reached && job.is_finished && follower.is_certain)
      return fmt::format("after {} was skipped, it ended without {}", skipped, describe(follower.place()));
  }
  for (const trace::Trace& process : timeline.traces) {
    if (process.group != permit.order.group) continue;
    const trace::TraceView view(process);
    const Provenance provenance(view, span.first - process.started, job.command);
    for (const Follower& follower : permit.sequel->followers) {
      for (const SkippableLoop* loop : follower.loops) {
        if (const char* source = provenance.fault_of(*loop, permit.loop))
          return fmt::format("{} may take its count from {} of {}, which was skipped", describe(loop->place),
                             source, skipped);
      }
    }
  }
  return "";
}

// A loop around the skipped one that has ended, and not by its count, may have met its exit on false data.
bool has_ended_early_around(const collector::Timeline& timeline, const Permit& permit, const SkipSpan& span) {
  return std::ranges::any_of(timeline.traces, [&](const trace::Trace& process) {
    return process.group == permit.order.group &&
           std::ranges::any_of(process.visits, [&](const trace::LoopVisit& visit) {
             const trace::LoopCheck& last = visit.checks.back();
             const bool is_around = visit.key != permit.order.key &&
                                    process.started + visit.entered < span.entered &&
                                    process.started + last.resumed > span.first;
             return is_around && visit.ending == trace::VisitEnd::exit && !first_skip(visit) &&
                    visit.threads == 1 && (last.trips == 0 || last.landing + 1 < last.trips);
           });
  });
}

// As in `while (t < next_output)`: after a skip it has the simulated time to make up.
std::optional<Suspicion> suspect_catching_up(const collector::Timeline& timeline,
                                             const std::vector<Permit>& permits, const Permit& inner) {
  if (inner.order.iterations == 0 || inner.projection.exit == Approach::converging) return std::nullopt;
  for (const trace::Trace& process : timeline.traces) {
    const double start = inner.start + timeline.launched - process.started;
    for (const trace::LoopVisit& around : process.visits) {
      if (process.group != inner.order.group || around.key == inner.order.key || around.entered > start ||
          (around.ending != trace::VisitEnd::none && around.checks.back().resumed < start))
        continue;
      const auto first = std::ranges::find_if(permits, [&](const Permit& other) {
        return other.order.group == inner.order.group && other.order.key == inner.order.key;
      });
      const Permit* outer =
          first_skip(around) < start && first_skip(around) ? find_permit(permits, process, around) : nullptr;
      const bool is_from_jump = outer && &*first == &inner;
      if (inner.seconds > catching_up_ratio * (is_from_jump ? outer->projection.pace : first->seconds)) {
        return Suspicion{is_from_jump ? outer : &*first,
                         fmt::format("{} has grown after a skip", describe(inner.loop.place)), inner.start,
                         is_from_jump};
      }
    }
  }
  return std::nullopt;
}

std::optional<Suspicion> suspect_upset_test(const collector::Timeline& timeline, const Permit& permit,
                                            const SkipSpan& span) {
  for (const trace::Trace& process : timeline.traces) {
    for (const trace::LoopVisit& visit : process.visits) {
      if (!permit.covers(process, visit) || !first_skip(visit)) continue;
      if (const std::optional<Followed> test = test_upset_by_jump(trace::TraceView(process), visit)) {
        return Suspicion{&permit, "a jump upset the test at " + test->where(), span.first - timeline.launched,
                         true};
      }
    }
  }
  return std::nullopt;
}

// In seconds, after that moment.
double work_on_false_data(const Aftermath& job, double since, bool is_passed_on) {
  const double now = job.timeline.launched + job.now;
  double latest = is_passed_on ? now : 0;
  for (const trace::Trace& process : job.timeline.traces)
    latest = std::max(latest, process.ended ? process.started + last_snapshot(process) : now);
  const std::vector<collector::ScriptStep>& steps = job.script.steps;
  const auto next =
      std::ranges::find_if(steps, [&](const collector::ScriptStep& step) { return step.began > since; });
  if (next == steps.end() ||
      std::any_of(next, steps.end(), std::mem_fn(&collector::ScriptStep::reads_changed)))
    return latest - since;
  // The later steps read nothing of it. That leaves the rest of its own step, and the utilities at the
  // script's end.
  const bool is_at_end = steps.back().fate != collector::ScriptStep::Fate::running;
  return next->began - since +
         (is_at_end && is_passed_on
              ? std::max(now - steps.back().ended, 0.0) / static_cast<double>(steps.size())
              : 0);
}

// Empty where nothing is wrong.
std::string suspect_later_work(const Aftermath& job, const Permit& permit, const SkipSpan& span,
                               double& unseen_seconds) {
  const std::string skipped = describe(permit.loop.place);
  if (has_ended_early_around(job.timeline, permit, span))
    return fmt::format("a loop around {} ended on false data", skipped);
  if (span.seconds_run == 0 || !span.is_over) return "";
  if (std::string sentence = permit.sequel ? suspect_followers(job, permit, span) : ""; !sentence.empty())
    return sentence;
  const bool prints = permit.loop.has(trait::prints);
  // A file that was begun after the loop, such as one to restart from, is false but whole.
  const auto lacking = std::ranges::find_if(job.incidents.read_back, [&](const collector::ReadBack& file) {
    return file.begun + clock_slack_seconds < span.last_exit && file.read > span.first;
  });
  if (prints && lacking != job.incidents.read_back.end())
    return fmt::format("it read {}, which lacks what {} would have written", lacking->name, skipped);
  const bool is_passed_on = prints && job.incidents.is_read_back_by_utility;
  if (!permit.builds_data && !is_passed_on) return "";
  const double share = work_on_false_data(job, span.last_exit, is_passed_on) / span.seconds_run;
  if (share > slight_share)
    return fmt::format("its later work ran on false data, as {} was skipped", skipped);
  unseen_seconds += std::max(share, 0.0) * permit.seconds;
  return "";
}

}  // namespace

bool builds_data(const trace::TraceView& view, const trace::LoopVisit& visit, const Permit& permit) {
  const SkippableLoop& loop = permit.loop;
  const bool fills = fills_memory(view, visit, permit.seconds);
  const bool feeds_a_test =
      permit.sequel && std::ranges::any_of(permit.sequel->followers, [](const Follower& follower) {
        return std::ranges::any_of(follower.loops,
                                   [](const auto* later) { return later->has(trait::uncounted_exit); });
      });
  return loop.has(trait::fills_indices) || (fills && loop.has(trait::keeps_integers | trait::calls_out)) ||
         ((fills || loop.has(trait::fills_array)) && feeds_a_test);
}

FalseData suspect_false_data(const Aftermath& job, const std::vector<Permit>& permits) {
  FalseData found;
  for (const Permit& permit : permits) {
    const SkipSpan span = span_of(job.timeline, permit);
    std::optional<Suspicion> suspicion = suspect_catching_up(job.timeline, permits, permit);
    if (!suspicion) suspicion = suspect_upset_test(job.timeline, permit, span);
    if (suspicion) {
      found.suspicions.push_back(std::move(*suspicion));
    } else if (std::string sentence = suspect_later_work(job, permit, span, found.unseen_seconds);
               !sentence.empty()) {
      found.suspicions.push_back({&permit, std::move(sentence), span.last_exit - job.timeline.launched});
    }
  }
  return found;
}

}  // namespace perfcast::forecast
