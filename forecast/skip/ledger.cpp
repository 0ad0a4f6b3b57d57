#include "forecast/skip/ledger.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "base/statistics.h"
#include "forecast/progress/whole_run.h"

namespace perfcast::forecast {
namespace {

// Among chains that save the same, the one that covers most time names the phases.
constexpr double weight_of_span = 1e-3;
// Periodic work that has come this often by itself is part of the pace.
constexpr double ample_turns = 3;
constexpr double many_iterations = 30;
// A pace that has risen by this factor while the loop was sampled is still rising.
constexpr double rising_ratio = 1.1;
constexpr double least_phase_share = 0.01;
constexpr double least_shown_share = 0.95;
constexpr size_t most_phases = 12;

double iterations_run(const trace::LoopVisit& visit) {
  auto run = static_cast<double>(visit.checks.back().landing);
  for (const trace::LoopCheck& check : visit.checks)
    run -= static_cast<double>(check.landing - check.position);
  return run;
}

// Work that is due only in iterations which ran, such as the last, needs no sample.
bool may_have_left_out(const trace::LoopVisit& visit, const PeriodicTest& test, const VisitCredit& credit) {
  if (test.step != 1 || !test.follows_jumps || test.is_once())
    return test.step * credit.iterations >= test.divisor;
  const auto is_due_between = [&](uint64_t from, uint64_t to) { return test.period.next_from(from) < to; };
  return std::ranges::any_of(
             visit.checks,
             [&](const trace::LoopCheck& check) { return is_due_between(check.position, check.landing); }) ||
         (credit.rest > 0 &&
          is_due_between(visit.checks.back().landing, static_cast<uint64_t>(credit.iterations)));
}

// As a work list has that grows only after a jump. The chunks of a guided schedule never had one.
bool has_lost_count(const trace::LoopVisit& visit, const Permit& permit) {
  const auto jump = std::ranges::find_if(visit.checks, &trace::LoopCheck::jumps);
  return jump != visit.checks.end() && jump->trips > 0 && !permit.loop.has(trace::trait::chunks) &&
         std::any_of(jump, visit.checks.end(),
                     [](const trace::LoopCheck& check) { return check.trips == 0; });
}

// The exit from a loop's last iteration comes ahead of that iteration's check.
double iterations_of(const trace::LoopVisit& visit, const VisitCredit& credit) {
  const auto trips = static_cast<double>(visit.checks.back().trips);
  return credit.iterations + 1 == trips ? trips : credit.iterations;
}

// A cost that grows with the job's state, such as a list that each step lengthens, does not show after a
// jump.
double unseen_growth(const VisitCredit& credit, const Permit& permit, double Interval::* count) {
  const Projection& projection = permit.projection;
  if (!projection.drifts) return 0;
  const double projected = projection.end.median - projection.basis.began;
  const double shortfall =
      projected * credit.iterations / projection.iterations - credit.iterations * credit.pace;
  const bool is_rising = credit.last_pace > rising_ratio * credit.first_pace && 3 * shortfall > projected;
  return (is_rising && count != &Interval::low) || count == &Interval::limit ? std::max(shortfall, 0.0) : 0;
}

void tidy(std::vector<JobPhase>& phases) {
  double total = 0;
  for (const JobPhase& phase : phases) total += phase.seconds;
  // Many phases, many slight ones, or a script's turns are joined by their loops.
  size_t count = 0;
  double shown = 0;
  for (const JobPhase& phase : phases) {
    if (phase.seconds >= least_phase_share * total) ++count, shown += phase.seconds;
  }
  const bool has_turns = std::ranges::any_of(
      phases, [](const JobPhase& phase) { return phase.place.feature.empty() && phase.iterations > 0; });
  const bool joins = has_turns || count > most_phases || shown < least_shown_share * total;
  std::vector<JobPhase> kept;
  for (const JobPhase& phase : phases) {
    const auto same = std::ranges::find_if(kept, [&](const JobPhase& other) {
      return joins && other.place.feature == phase.place.feature && other.step == phase.step &&
             (other.iterations > 0) == (phase.iterations > 0);
    });
    if (same == kept.end()) {
      kept.push_back(phase);
      continue;
    }
    same->seconds += phase.seconds;
    same->iterations += phase.iterations;
    same->stage.reset();
    same->pace = same->iterations > 0 ? same->seconds / same->iterations : 0;
  }
  // Those ahead of the first that is left are the job's start-up.
  phases.clear();
  for (const JobPhase& phase : kept) {
    if (phase.seconds >= least_phase_share * total) {
      phases.push_back(phase);
    } else if (!phases.empty()) {
      phases.back().seconds += phase.seconds;
    }
  }
}

}  // namespace

Ledger::Ledger(const collector::Timeline& timeline, const std::vector<Permit>& permits, double deviations,
               double Interval::* count)
    : timeline_(&timeline) {
  std::vector<Entry> entries;
  for (const trace::Trace& process : timeline.traces) {
    const double started = process.started - launched();
    for (const trace::LoopVisit& visit : process.visits) {
      // A loop that has not been seen to end holds all that its thread has done since.
      const double last = visit.checks.back().resumed;
      const double end = is_running(process, visit) ? std::max(last_snapshot(process), last) : last;
      entries.push_back({&process, &visit, started + visit.entered, started + end});
    }
  }
  // Whatever lies inside a visit ends before it does.
  std::ranges::sort(entries, {}, [](const Entry& entry) { return std::pair(entry.end, -entry.start); });
  for (Entry& entry : entries) {
    const Permit* permit = find_permit(permits, *entry.process, *entry.visit);
    settle(entry, permit ? *permit : Permit{}, deviations, count);
    add(entry);
  }
}

void Ledger::settle(Entry& entry, const Permit& permit, double deviations, double Interval::* count) {
  const trace::LoopVisit& visit = *entry.visit;
  const double started = entry.process->started - launched();
  double resumed = entry.start;
  for (const trace::LoopCheck& check : visit.checks) {
    entry.inside += saved(resumed, started + check.arrived, visit.key);
    resumed = started + check.resumed;
  }
  entry.inside += saved(resumed, entry.end, visit.key);
  const bool has_skipped = first_skip(visit).has_value();
  const bool is_open = is_running(*entry.process, visit) && permit.order.key != 0;
  const bool has_end = (has_skipped || is_open) && (!permit.loop.has(trace::trait::chunks) || is_open);
  std::vector<PeriodicTest> tests;
  const auto view = has_skipped ? std::optional<trace::TraceView>(*entry.process) : std::nullopt;
  if (view)
    tests =
        periodic_tests(*view, visit, static_cast<double>(permit.iterations_of(visit)), permit.periodic_tests);
  std::vector<PeriodicTest> landed;
  std::ranges::copy_if(tests, std::back_inserter(landed), [&](const PeriodicTest& test) {
    return test.follows_jumps &&
           std::ranges::count(permit.periodic_tests, test.place.feature, &Followed::feature) > 0;
  });
  const std::vector<InnerWork> inner = take_inner_work(*entry.process, tests);
  PeriodicCosts& costs = costs_[{entry.process, visit.key}];
  entry.credit = credit_of(visit, has_end ? permit.iterations_of(visit) : 0, landed,
                           span_in(*entry.process, visit), costs, inner);
  const VisitCredit& credit = entry.credit;
  for (const PeriodicTest& test : tests) {
    // Work that always comes with rarer work is sampled with that.
    const bool is_sampled = std::ranges::any_of(landed, [&](const PeriodicTest& other) {
      return !costs[other.place.feature].empty() && other.is_once() == test.is_once() && test.step == 1 &&
             test.follows_jumps && other.period.length % test.period.length == 0 &&
             test.period.is_due_in(other.period.remainder);
    });
    const bool is_in_pace = test.step * iterations_run(visit) >= ample_turns * test.divisor;
    const bool is_lost = !test.follows_jumps && std::ranges::count(permit.periodic_tests, test.place.feature,
                                                                   &Followed::feature) > 0;
    if (!is_sampled && !is_in_pace && (is_lost || may_have_left_out(visit, test, credit)))
      unsampled_.push_back({test.place, test.follows_jumps ? INFINITY : started + *first_skip(visit)});
  }
  if (view) {
    for (const auto& [place, turns] : rare_branches(*view, visit)) {
      if (turns < ample_turns)
        unsampled_.push_back({place, turns > 0 ? started + *first_skip(visit) : INFINITY});
    }
    const std::optional<Followed> late = late_remainder(*view, visit);
    if (late || credit.has_spike || has_lost_count(visit, permit))
      unsampled_.push_back({late.value_or(permit.loop.place), started + *first_skip(visit)});
  }
  if (!has_skipped && !is_open) return;
  // An exit that came early after a jump may have been met on false data.
  const double doubted = count == &Interval::low && visit.ending == trace::VisitEnd::exit ? credit.rest : 0;
  const double own =
      std::max(credit.seconds + deviations * credit.deviation, std::min(credit.least, credit.seconds)) -
      doubted + unseen_growth(credit, permit, count);
  const double whole = own + entry.inside + entry.end - entry.start;
  entry.own = std::max(own + (permit.count_ratio.*count - 1) * whole, 0.0);
}

// Of several tests that fall due together, only one has been given the cost.
std::vector<InnerWork> Ledger::take_inner_work(const trace::Trace& process,
                                               std::vector<PeriodicTest>& tests) const {
  std::vector<InnerWork> inner;
  for (const PeriodicTest& test : tests) {
    for (const auto& [loop, costs] : costs_) {
      const auto seen = costs.find(test.place.feature);
      if (loop.first == &process && test.step > 1 && test.follows_jumps && seen != costs.end() &&
          !seen->second.empty())
        inner.push_back({test, std::max(base::median(seen->second), 0.0)});
    }
  }
  std::erase_if(tests, [&](const PeriodicTest& test) {
    return std::ranges::any_of(inner, [&](const InnerWork& work) {
      return test.step == work.test.step && std::fmod(work.test.divisor, test.divisor) == 0 &&
             std::fmod(work.test.origin - test.origin, test.divisor) == 0;
    });
  });
  return inner;
}

// The threads of a loop that OpenMP balances would have ended together, so what they save is shared out.
void Ledger::add(Entry entry) {
  entry.own /= static_cast<double>(entry.visit->threads);
  if (entry.visit->threads > 1) {
    std::erase_if(entries_, [&, start = entry.start](const Entry& other) {
      if (other.process != entry.process || other.visit->key != entry.visit->key || other.end < start)
        return false;
      entry.own += other.own;
      entry.inside = std::max(entry.inside, other.inside);
      entry.start = std::min(entry.start, other.start);
      return true;
    });
  }
  entries_.push_back(std::move(entry));
}

void Ledger::add_step(const JobPhase& phase, double start, double end, double saved) {
  const auto after = std::ranges::upper_bound(entries_, end, {}, &Entry::end);
  if (after != entries_.begin()) start = std::max(start, std::prev(after)->end);
  // A loop may seem to outlast its step by a moment.
  if (after != entries_.end() && after->visit && after->start >= start && after->start < end) {
    if (saved > 0)
      entries_.insert(after + 1, {.start = after->end, .end = after->end, .own = saved, .step = phase});
    return;
  }
  entries_.insert(after, {.start = start, .end = end, .own = saved, .step = phase});
}

void Ledger::scale(double from, double to, double factor) {
  for (Entry& entry : entries_) {
    if (entry.start < from || entry.start > to) continue;
    entry.own *= factor;
    entry.inside *= factor;
  }
}

TrueSpan Ledger::span_in(const trace::Trace& process, const trace::LoopVisit& visit) const {
  return [this, started = process.started - launched(), key = visit.key](double from, double to) {
    return to - from + saved(started + from, started + to, key);
  };
}

double Ledger::pace_of(const trace::Trace& process, const trace::LoopVisit& visit) const {
  PeriodicCosts none;
  return credit_of(visit, 0, {}, span_in(process, visit), none).last_pace;
}

std::vector<const Ledger::Entry*> Ledger::heaviest_chain(double from, double to, uint64_t but_key,
                                                         double until) const {
  std::vector<const Entry*> within;
  for (auto entry = std::ranges::lower_bound(entries_, from, {}, &Entry::end);
       entry != entries_.end() && entry->end <= to; ++entry) {
    if (entry->start >= from && entry->start <= until && (!entry->visit || entry->visit->key != but_key))
      within.push_back(&*entry);
  }
  // For the first so many: the heaviest chain's weight, and how many come ahead of its last visit.
  std::vector<double> weights(within.size() + 1);
  std::vector<size_t> ahead(within.size());
  for (size_t i = 0; i < within.size(); ++i) {
    const Entry& entry = *within[i];
    const auto earlier = std::span(within).first(i);
    ahead[i] = std::ranges::upper_bound(earlier, entry.start, {}, &Entry::end) - earlier.begin();
    weights[i + 1] =
        std::max(weights[i], weights[ahead[i]] + entry.saved() + weight_of_span * (entry.end - entry.start));
  }
  std::vector<const Entry*> chain;
  for (size_t count = within.size(); count > 0;) {
    const bool is_taken = weights[count] > weights[count - 1];
    if (is_taken) chain.push_back(within[count - 1]);
    count = is_taken ? ahead[count - 1] : count - 1;
  }
  std::ranges::reverse(chain);
  return chain;
}

double Ledger::saved(double from, double to, uint64_t but_key, double until) const {
  double seconds = 0;
  for (const Entry* entry : heaviest_chain(from, to, but_key, until)) seconds += entry->saved();
  return seconds;
}

std::vector<JobPhase> Ledger::phases(Outlines& outlines, double end) const {
  std::vector<JobPhase> phases;
  std::optional<double> reached;
  bool has_stages = count_stages(*timeline_) <= most_course_stages;
  for (const Entry* entry : heaviest_chain(-INFINITY, INFINITY, 0)) {
    if (reached) phases.push_back({.seconds = entry->start - *reached});
    reached = entry->end;
    if (!entry->visit) {
      phases.push_back(entry->step);
      phases.back().seconds = entry->end - entry->start + entry->saved();
      // The turns that were passed over have left no traces to count stages by.
      has_stages &= entry->step.place.source == trace::CountSource::code && entry->step.iterations == 0;
      continue;
    }
    const SkippableLoop* loop = outlines.of(*entry->process).find(entry->visit->key);
    const size_t own = phases.size();
    const bool is_shared_out = loop && loop->has(trace::trait::worksharing);
    phases.push_back({loop ? loop->place : Followed{}, entry->end - entry->start + entry->saved(),
                      is_shared_out ? 0 : iterations_of(*entry->visit, entry->credit), entry->credit.pace});
    phases.back().curve = entry->credit.curve;
    if (has_stages) phases.back().stage = stage_at(*timeline_, entry->process->started);
    for (const auto& [test, seconds] : entry->credit.periodic) {
      if (seconds < least_phase_share * phases[own].seconds || seconds > phases[own].seconds) continue;
      phases[own].seconds -= seconds;
      phases.push_back({.place = test.place,
                        .seconds = seconds,
                        .period = test.is_once() ? 0 : test.divisor,
                        .is_periodic = true});
    }
  }
  if (reached) phases.push_back({.seconds = end - *reached});
  for (JobPhase& phase : phases)
    phase.stage = has_stages ? std::optional(phase.stage.value_or(0)) : std::nullopt;
  tidy(phases);
  return phases;
}

std::vector<Saving> Ledger::savings(Outlines& outlines, double from, double to, uint64_t but_key) const {
  std::vector<Saving> savings;
  for (const Entry* entry : heaviest_chain(from, to, but_key)) {
    if (entry->saved() <= 0) continue;
    Saving& saving = savings.emplace_back(Saving{entry->step.place, entry->start, entry->end, entry->end,
                                                 entry->end, entry->own, entry->saved()});
    if (!entry->visit) continue;
    const trace::Trace& process = *entry->process;
    const double started = process.started - launched();
    if (const SkippableLoop* loop = outlines.of(process).find(entry->visit->key)) saving.place = loop->place;
    saving.last_check = started + entry->visit->checks.back().arrived;
    saving.process_end = process.ended ? started + last_snapshot(process) : INFINITY;
    // Where few iterations ran, what each of them keeps comes in steps too.
    const double run = iterations_run(*entry->visit);
    for (const auto& [test, seconds] : entry->credit.periodic) {
      if (!test.is_once() && run >= many_iterations && test.step * run < ample_turns * test.divisor)
        saving.rare_turns = std::max(saving.rare_turns, test.step * entry->credit.iterations / test.divisor);
    }
    // Visits of two loops may span the same moments.
    if (entry->inside > 0)
      saving.within =
          this->savings(outlines, std::nextafter(entry->start, INFINITY), entry->end, entry->visit->key);
  }
  return savings;
}

std::optional<double> Ledger::scatter() const {
  // Iterations that differ by more do so by their work, and even out.
  constexpr double largest_scatter = 0.15;
  double sum = 0;
  double seconds = 0;
  for (const Entry& entry : entries_) {
    const double own = entry.credit.scatter ? entry.end - entry.start + entry.saved() : 0;
    sum += own * std::min(entry.credit.scatter.value_or(0), largest_scatter);
    seconds += own;
  }
  return seconds > 0 ? std::optional(sum / seconds) : std::nullopt;
}

}  // namespace perfcast::forecast
