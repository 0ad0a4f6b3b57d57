#include "forecast/skip/pilot.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "forecast/progress/watch_terms.h"
#include "forecast/skip/false_data.h"
#include "forecast/skip/ledger.h"
#include "instrument/trace/system_features.h"

namespace perfcast::forecast {
namespace {

// A loop that is this brief or nearly over is simply run.
constexpr double brief_visit_seconds = 3;
constexpr double least_remaining_seconds = 1.5;
// A counted loop is sampled along its length, so its start need only be past warming up.
constexpr double counted_watch_seconds = 1.5;
// A loop that so many earlier programs of a script have run is sampled lightly, as the steps' errors even
// out.
constexpr ptrdiff_t familiar_programs = 3;
constexpr double familiar_closeness = 0.4;
// Periodic work that comes more often is part of every sample.
constexpr double shortest_period_seconds = 0.05;
// After so long without a check, a loop hangs or has been left unseen.
constexpr double longest_silence_seconds = 30;
// A process is at work if it has used this share of a core lately. Lasting snapshots are a third of its age
// apart.
constexpr double busy_share = 0.1;
constexpr double recent_seconds = 2;
constexpr double recent_share = 0.4;

// As in a library's sort, or in a nest too slight for checks. A loop without a count is left to its
// projection.
bool works_outside_loops(const trace::TraceView& view) {
  const double now = last_snapshot(view.process());
  const double then = now - std::max(recent_seconds, recent_share * now);
  const auto growth = [&](const trace::Series* series) {
    return series ? series->at(now).value_or(0) - series->at(then).value_or(0) : 0;
  };
  return growth(view.find(trace::cpu_seconds)) > busy_share * (now - then) &&
         std::ranges::none_of(view.loops(), [&](const trace::LoopSeries& loop) {
           return loop.trips && loop.trips->at(now) == -1.0 && loop.trips->at(then) == -1.0 &&
                  growth(loop.entries) == 0;
         });
}

bool is_familiar(const collector::Timeline& timeline, const trace::Trace& process,
                 const trace::LoopVisit& visit) {
  return std::ranges::count_if(timeline.traces, [&](const trace::Trace& other) {
           return other.ended && other.rank == process.rank &&
                  std::ranges::count(other.visits, visit.key, &trace::LoopVisit::key) > 0;
         }) >= familiar_programs;
}

class Candidate {
 public:
  Candidate(const trace::TraceView& view, const trace::LoopVisit& visit, const SkippableLoop& loop,
            double confidence)
      : view_(view), visit_(visit), last_(visit.checks.back()), loop_(loop) {
    const std::optional<Phase> phase =
        loop.has(trace::trait::chunks) ? std::nullopt
                                       : read_phase(view, loop.place.feature, last_snapshot(view.process()));
    if (phase && !phase->is_in_first_iteration()) projection_ = project_phase(*phase, confidence).projection;
    if (projection_ && !is_telling(*projection_)) projection_.reset();
    // The trace has the sum over the threads that run it.
    threads_ =
        static_cast<double>(std::ranges::count_if(view.process().visits, [&](const trace::LoopVisit& other) {
          return other.key == visit.key && is_running(view.process(), other);
        }));
    entries_ = phase ? std::ceil(phase->entries / threads_) : 1;
  }

  bool is_counted() const {
    return last_.trips > last_.landing &&
           (loop_.has(trace::trait::chunks) || !loop_.has(trace::trait::uncounted_exit));
  }
  bool has_end() const { return is_counted() || projection_; }

  double iterations() const {
    const auto trips = static_cast<double>(last_.trips);
    if (is_counted()) return trips;
    const double projected =
        entries_ == 1 && threads_ == 1
            ? projection_->iterations
            : std::ceil(static_cast<double>(last_.landing) + projection_->iterations_left.median / threads_);
    // A count that is read from comparisons may be a little off the loop's own.
    constexpr double same_count_share = 0.98;
    const bool is_own = projection_->exit == Approach::counted && projected + 2 >= same_count_share * trips;
    return last_.trips > last_.landing && is_own ? trips : projected;
  }

  bool is_watched(double seconds, double patience, bool knows_tests) const {
    const double watched = last_.resumed - visit_.entered;
    if (last_.position < 2 || watched < patience * counted_watch_seconds) return false;
    // Its tests show their course only in a few snapshots.
    constexpr ptrdiff_t fewest_snapshots = 3;
    const auto has_snapshot = [&](const trace::LoopCheck& check) {
      return snapshot_in(view_.process(), check).has_value();
    };
    if (!knows_tests && !view_.tests().empty() &&
        watched < 2 * std::max(patience, 1.0) * counted_watch_seconds &&
        std::ranges::count_if(visit_.checks, has_snapshot) < fewest_snapshots)
      return false;
    if (is_counted() || (projection_->exit == Approach::counted && !projection_->may_end_sooner)) return true;
    const WatchTerms terms = watch_terms(*projection_);
    return has_steady_pace(projection_->basis) &&
           watched >= std::max(patience, 1.0) * std::min(terms.share * seconds, terms.longest_seconds);
  }

  // `known` are the periodic tests of an earlier entry. This one's first snapshot tells when they are due.
  bool shows(const std::vector<Followed>& known) const {
    const std::vector<PeriodicTest> tests = periodic_tests(view_, visit_, iterations(), known);
    return std::ranges::all_of(known, [&](const Followed& place) {
      return std::ranges::any_of(
          tests, [&](const PeriodicTest& test) { return test.place.feature == place.feature; });
    });
  }

  Permit permit(double pace, double seconds, const std::vector<Followed>& known) const {
    Permit permit{
        .order = {.group = view_.process().group, .key = loop_.key}, .loop = loop_, .seconds = seconds};
    // A count that was projected holds only for this entry.
    if (iterations() != static_cast<double>(last_.trips)) {
      permit.order.iterations = std::llround(iterations());
      permit.order.entry = visit_.entry;
    }
    Projection& course = permit.projection;
    if (projection_) course = *projection_;
    course.follows = loop_.place;
    course.iteration = static_cast<double>(last_.landing);
    course.iterations = iterations();
    course.pace = pace;
    if (is_counted()) course.exit = Approach::counted;
    course.may_end_sooner &= !is_counted();
    course.drifts &= entries_ == 1 && threads_ == 1;
    if (!is_counted()) {
      const double done = static_cast<double>(last_.landing);
      const Interval& left = projection_->iterations_left;
      permit.count_ratio =
          left.each([&](double more) { return (threads_ * done + more) / (threads_ * done + left.median); });
      if (projection_->may_end_sooner) permit.count_ratio.low = done / iterations();
    }
    std::vector<PeriodicTest> tests = periodic_tests(view_, visit_, iterations(), known);
    std::erase_if(tests, [&](const PeriodicTest& test) {
      return test.step != 1 || test.divisor * pace < shortest_period_seconds;
    });
    const size_t count = std::min<size_t>(tests.size(), trace::most_periods);
    for (const PeriodicTest& test : std::span(tests).last(count)) {
      permit.order.periods[permit.periodic_tests.size()] = test.period;
      permit.periodic_tests.push_back(test.place);
      // A count that runs on through all entries may bring its work only in a later one.
      if (!test.is_once() && static_cast<double>(test.period.next_from(last_.landing)) >= iterations())
        permit.order.entry = visit_.entry;
    }
    return permit;
  }

  double entries() const { return entries_; }

 private:
  const trace::TraceView& view_;
  const trace::LoopVisit& visit_;
  const trace::LoopCheck& last_;
  const SkippableLoop& loop_;
  std::optional<Projection> projection_;
  double threads_ = 1;
  double entries_ = 1;
};

}  // namespace

Steering Pilot::look(const collector::Timeline& timeline, double now, double seconds_left) {
  Steering steering;
  std::optional<Ledger> ledger;
  for (const trace::Trace& process : timeline.traces) {
    if (process.ended || !is_instrumented(process)) continue;
    const trace::TraceView view(process);
    steering.is_at_work |= works_outside_loops(view);
    const Outline& outline = outlines_.of(process);
    const double started = process.started - timeline.launched;
    for (const trace::LoopVisit& visit : process.visits) {
      const SkippableLoop* loop = outline.find(visit.key);
      const trace::LoopCheck& last = visit.checks.back();
      if (!loop || !is_running(process, visit) || now - started - last.resumed > longest_silence_seconds)
        continue;
      if (const Permit* given = find_permit(permits_, process, visit)) {
        steering.is_under_way |=
            loop->has(trace::trait::chunks) || last.landing <= given->iterations_of(visit);
        continue;
      }
      const Candidate candidate(view, visit, *loop, confidence_);
      if (!candidate.has_end()) continue;
      steering.is_under_way = true;
      if (!ledger) ledger.emplace(timeline, permits_);
      const double pace = ledger->pace_of(process, visit);
      const double remaining = pace * (candidate.iterations() - static_cast<double>(last.landing));
      const double seconds = remaining + last.resumed - visit.entered;
      // Its periods take a longer watch to show, but only in a process's first entry.
      std::vector<Followed> known;
      bool is_even = true;
      for (const Permit& earlier : permits_) {
        if (earlier.order.key != visit.key || earlier.periodic_tests.empty()) continue;
        is_even = false;
        if (earlier.order.group == process.group) known = earlier.periodic_tests;
      }
      const bool is_light = is_even ? is_familiar(timeline, process, visit)
                                    : !known.empty() && candidate.is_counted() && candidate.shows(known);
      const double closeness = closeness_ * (is_light ? familiar_closeness : 1);
      const double haste = std::min(closeness, 1.0);
      if (bans_.waited_out.contains(visit.key) || now + remaining < brief_job_seconds ||
          seconds < haste * brief_visit_seconds || remaining < haste * least_remaining_seconds ||
          !candidate.is_watched(seconds, closeness * closeness, is_light && closeness < 1))
        continue;
      Permit permit = candidate.permit(pace, seconds, known);
      permit.start = started + visit.entered;
      permit.order.closeness = closeness;
      permit.order.may_jump = !bans_.only_cut.contains(visit.key);
      permit.sequel = outline.following(loop->place, candidate.entries(), process);
      permit.builds_data = builds_data(view, visit, permit);
      const bool is_set_up = permit.builds_data && (!permit.sequel || !permit.sequel->followers.empty());
      const bool may_mislead = is_set_up || (permit.sequel && permit.sequel->is_in_unseen_loop);
      if (may_mislead && remaining < affordable_share * seconds_left) continue;
      permits_.push_back(permit);
      steering.granted.push_back(std::move(permit));
    }
  }
  return steering;
}

bool Pilot::can_skip(const collector::Timeline& timeline, const Followed& loop) {
  return std::ranges::any_of(timeline.traces, [&](const trace::Trace& process) {
    const SkippableLoop* found = process.group != 0 ? outlines_.of(process).find(loop) : nullptr;
    return found && !found->has(trace::trait::cannot_skip);
  });
}

}  // namespace perfcast::forecast
