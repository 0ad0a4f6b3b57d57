// The counter that moves now gives the end of its pass. Each unfinished counter around it then multiplies
// that.
#include "forecast/progress/printed.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "collector/printed/readings.h"
#include "instrument/trace/feature_names.h"

namespace perfcast::forecast {
namespace {

using collector::CounterKind;
using collector::PrintedCounter;

constexpr int fewest_steps = 2;
constexpr int fewest_plain_steps = 4;
// A counter has stopped once it has been still for so many of its longest pauses, and that long.
constexpr double stalling_gaps = 4;
constexpr double shortest_stall_seconds = 1;
// What a pass does besides its counter, such as validation, is unseen in the first, and may be this share
// more.
constexpr double unseen_pass_share = 0.25;

// A count that stops beyond this share is done. One that paused longer ago was abandoned.
constexpr double nearly_done_share = 0.75;
constexpr double longest_heading_seconds = 5;

double position_of(const PrintedCounter& counter) { return counter.marks.back().position; }

bool is_progress(const PrintedCounter& counter) {
  return counter.kind != CounterKind::plain || counter.even_steps >= fewest_plain_steps;
}

bool is_unfinished(const PrintedCounter& counter) {
  return !counter.total || position_of(counter) < *counter.total;
}

// Nothing tells when the pace will settle, so the interval reaches to where its trend leads.
void allow_for_transient(double factor, double now, Projection& projection) {
  constexpr double largest_rise = 3;
  projection.basis.is_transient = true;
  if (factor > largest_rise) projection.doubt = "its steps are still getting much slower";
  const auto scale = [&](double& end) { end = now + (end - now) * std::min(factor, largest_rise); };
  if (factor < 1) {
    scale(projection.end.low);
  } else if (!projection.drifts) {
    scale(projection.end.high);
    scale(projection.end.limit);
  }
}

class CounterReader {
 public:
  CounterReader(double launched, double now, double confidence)
      : launched_(launched), now_(now), confidence_(confidence) {}

  bool is_moving(const PrintedCounter& counter) const {
    const double still = now_ - (counter.marks.back().seconds - launched_);
    return is_progress(counter) && is_unfinished(counter) && counter.steps >= fewest_steps &&
           counter.marks.size() > 2 &&
           still < std::max(stalling_gaps * counter.longest_gap, shortest_stall_seconds);
  }

  std::optional<Projection> project(const PrintedCounter& counter) const {
    if (!counter.total || !is_moving(counter)) return std::nullopt;
    // One pause, as for a validation, does not show how often it comes.
    const double watched = counter.marks.back().seconds - counter.marks.front().seconds;
    if (counter.steps > fewest_plain_steps && counter.longest_gap > watched / 2) return std::nullopt;
    const double first = counter.marks.front().position;
    // A date is no count of steps.
    constexpr double largest_count = 9e8;
    const bool is_whole = (counter.kind != CounterKind::known || std::abs(*counter.total) < largest_count) &&
                          std::ranges::all_of(counter.marks, [](const auto& mark) {
                            return mark.position == std::trunc(mark.position);
                          });
    const double unit = is_whole ? 1 : counter.first_step;
    Phase phase{.follows = {trace::CountSource::output, trace::output_loop},
                .advanced = counter.marks.back().seconds - launched_,
                .trips = (*counter.total - first) / unit};
    phase.history.has_unlike_items = true;
    phase.has_flag_exit = counter.has_other_exit;
    // It is not overdue until its next line is.
    phase.seen = std::max(phase.advanced, now_ - counter.longest_gap);
    for (const auto& [seconds, position] : counter.marks)
      phase.history.clock.push_back({(position - first) / unit, seconds - launched_});
    std::optional<Projection> found = project_phase(phase, confidence_).projection;
    if (!found) return found;
    if (const std::optional<double> factor = transient_factor(phase.history.clock, *phase.trips))
      allow_for_transient(*factor, phase.advanced, *found);
    found->end = found->end.each([&](double end) { return std::max(end, now_); });
    found->basis.iterations = counter.steps;
    // Its last line may announce a step rather than report it.
    if (counter.kind != CounterKind::bar) {
      for (double* end : {&found->end.high, &found->end.limit}) *end += found->pace;
    }
    if (is_whole && counter.kind != CounterKind::plain) found->iterations = *counter.total;
    return found;
  }

  double began(const PrintedCounter& counter) const { return counter.marks.front().seconds - launched_; }

 private:
  double launched_;
  double now_;
  double confidence_;
};

// As `file 1/20` has.
bool has_just_begun(const PrintedCounter& counter) {
  return counter.steps == 0 && counter.total > 1.0 && position_of(counter) <= 1;
}

// It has stood still all through the inner one's pass. A bar that was abandoned has too, but moved more
// quickly.
bool encloses(const PrintedCounter& outer, const PrintedCounter& inner) {
  const double pass = inner.marks.back().seconds - inner.marks.front().seconds;
  const bool is_slow =
      outer.steps == 0
          ? outer.kind >= CounterKind::passes ||
                (has_just_begun(outer) &&
                 (outer.kind == CounterKind::steps || outer.last_printed > inner.marks[1].seconds))
          : (is_progress(outer) || (outer.marks.front().position <= 1 && outer.first_step == 1)) &&
                outer.longest_gap > inner.longest_gap * 2 &&
                (outer.kind == CounterKind::passes || outer.longest_gap > pass / 2);
  return &outer != &inner && is_slow && (is_unfinished(outer) || outer.kind == CounterKind::passes) &&
         outer.marks.back().seconds <= inner.marks[1].seconds;
}

// After the one that is under way.
double passes_left(const PrintedCounter& outer) {
  return std::max(*outer.total - position_of(outer) - (outer.kind == CounterKind::bar ? 1 : 0), 0.0);
}

std::string unknown_passes(const PrintedCounter& inner, const std::string& pass) {
  return fmt::format("its output counts to {:g} in {}, and does not say how many follow", *inner.total, pass);
}

// Returns the pass's end, with those that follow it.
Projection with_outer(const PrintedCounter& outer, const CounterReader& reader, double launched,
                      Projection inner, const Interval& whole_pass) {
  const double left = passes_left(outer);
  // Once it has moved, its own pace has all that a pass does.
  const double moved = position_of(outer) - outer.marks.front().position;
  const double own_pace =
      moved > 0 ? (outer.marks.back().seconds - launched - reader.began(outer)) / moved : 0;
  const Interval pass = whole_pass.each(
      [&](double seconds) { return std::max(own_pace, whole_pass.median) * seconds / whole_pass.median; });
  inner.end = inner.end + pass.each([&](double seconds) { return left * seconds; });
  if (moved == 0) {
    for (double* end : {&inner.end.high, &inner.end.limit})
      *end += unseen_pass_share * pass.median * (left + 1);
  }
  inner.iteration = position_of(outer);
  inner.iterations = *outer.total;
  inner.pace = pass.median;
  inner.drifts = false;
  return inner;
}

// Why more may follow the leader's pass than the counters around it say; else empty.
std::string suspect_others(const PrintedCounter& leader, const std::vector<PrintedCounter>& counters) {
  if (leader.has_laggard) return "its processes print the same count at different paces";
  const double began = leader.marks.front().seconds;
  bool is_enclosed = false;
  for (const PrintedCounter& other : counters) {
    const bool is_outer = encloses(other, leader);
    is_enclosed |= is_outer;
    if (&other == &leader || is_outer || !other.total || other.last_printed > leader.marks[1].seconds)
      continue;
    const bool has_paused =
        is_progress(other) && other.steps > 0 && position_of(other) < nearly_done_share * *other.total;
    const bool is_recent =
        began - other.last_printed < std::max(stalling_gaps * other.longest_gap, longest_heading_seconds);
    // As `file 3/20` is in a resumed run. Samples are a setting, and an array's other tasks are other jobs.
    const bool is_waiting = other.steps == 0 && other.kind == CounterKind::steps &&
                            other.total != leader.total && position_of(other) < *other.total &&
                            !other.label.starts_with("sample") && !other.label.starts_with("task");
    if (((has_paused && is_recent) || has_just_begun(other) || is_waiting) &&
        leader.kind != CounterKind::known)
      return fmt::format("its output has another count, which stands at {:g} of {:g}", position_of(other),
                         *other.total);
  }
  return leader.is_among_bars && !is_enclosed ? "its output has nested bars that look alike" : leader.doubt;
}

Projected without_pace(const std::vector<PrintedCounter>& counters, const CounterReader& reader) {
  Projected found;
  for (const PrintedCounter& counter : counters) {
    if (counter.total && is_progress(counter) && is_unfinished(counter))
      return {std::nullopt,
              fmt::format("its output has come to {:g} of {:g}, too slowly to show a pace",
                          position_of(counter), *counter.total),
              Prospect::likely};
    if (reader.is_moving(counter))
      found = {std::nullopt,
               fmt::format("its output has come to {} {:g}, and does not say where it ends",
                           counter.kind == CounterKind::known ? "step" : counter.label, position_of(counter)),
               Prospect::unknown};
  }
  return found;
}

}  // namespace

Projected project_printed(const std::vector<PrintedCounter>& counters, double launched, double now,
                          double confidence) {
  const CounterReader reader(launched, now, confidence);
  const PrintedCounter* leader = nullptr;
  std::optional<Projection> whole;
  // The innermost, as it began last; of those that began together, the one that ends last.
  for (const PrintedCounter& counter : counters) {
    const std::optional<Projection> own = reader.project(counter);
    if (own && (!leader || encloses(*leader, counter) ||
                (!encloses(counter, *leader) && own->end.median > whole->end.median))) {
      leader = &counter;
      whole = own;
    }
  }
  if (!leader) return without_pace(counters, reader);
  std::vector<const PrintedCounter*> outers;
  for (const PrintedCounter& counter : counters) {
    if (encloses(counter, *leader)) outers.push_back(&counter);
  }
  std::ranges::sort(outers, std::greater(),
                    [](const PrintedCounter* outer) { return outer->marks.front().seconds; });
  double began = reader.began(*leader);
  std::string doubt = suspect_others(*leader, counters);
  const bool is_first_pass =
      leader->passes == 1 &&
      std::ranges::all_of(outers, [](const PrintedCounter* outer) { return outer->steps == 0; });
  const double pass_end = whole->end.median;
  for (const PrintedCounter* outer : outers) {
    if (!outer->total) {
      doubt = unknown_passes(*leader, fmt::format("{} {:g}", outer->label, position_of(*outer)));
      continue;
    }
    whole = with_outer(*outer, reader, launched, *whole, whole->end + -began);
    began = reader.began(*outer);
  }
  const PrintedCounter& outermost = outers.empty() ? *leader : *outers.back();
  if (outermost.passes > 1 && outermost.total)
    doubt = unknown_passes(outermost, fmt::format("pass {}", outermost.passes));
  if (is_first_pass && leader->kind != CounterKind::known) whole->basis.telling_probe_seconds = 2 * pass_end;
  if (collector::names_set_up(outermost.label)) {
    doubt = fmt::format("its output counts `{}`, which looks like set-up", outermost.label);
    whole->basis.telling_probe_seconds = whole->end.median;
  }
  if (!doubt.empty()) whole->doubt = doubt;
  whole->is_found = true;
  return {whole};
}

}  // namespace perfcast::forecast
