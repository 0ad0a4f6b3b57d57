#include "forecast/progress/phase_end.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace perfcast::forecast {
namespace {

// A loop that may leave at any time is given this share of what its other exits leave, or as long again as it
// has run if that is less.
constexpr double soonest_share = 0.05;
// Beside a tolerance or a count of idle rounds, so many iterations are a limit that is not meant to be met.
constexpr double least_safeguard = 10'000;
// Convergence is only a guess, so a count beside it sets the limit, unless that is this many times later.
constexpr double widest_bound_ratio = 20;
constexpr double finest_step_seconds = 20e-6;

// Such as the epochs without gain: a small count that stays below its bound, and may reach it at any time.
bool counts_idle_rounds(const std::vector<ExitReading>& readings) {
  return readings.size() > 1 && std::ranges::all_of(readings, [](const ExitReading& reading) {
           constexpr double most_rounds = 1000;
           return reading.cursor == std::trunc(reading.cursor) && reading.cursor >= 0 &&
                  reading.cursor < reading.bound && reading.bound >= 2 && reading.bound <= most_rounds;
         });
}

// A tolerance of the machine epsilon is a way to ask for the whole count, as convergence stalls ahead of it.
bool asks_for_rounding_error(const std::vector<ExitReading>& readings) {
  return !readings.empty() && readings.back().bound == std::numeric_limits<double>::epsilon();
}

Projection timed(const Phase& phase, const Exit& exit, bool may_end_sooner, double confidence) {
  const PaceMark& last = phase.history.clock.back();
  // Whatever the exit says, the iteration that is under way has yet to end.
  constexpr double least_iterations_left = 0.25;
  const Interval left = exit.iterations.each(
      [&](double iterations) { return std::max(iterations - last.iteration, least_iterations_left); });
  const PaceOutlook outlook = follow_pace(phase.history, last.iteration + left.median, confidence);
  Interval seconds = with_limit_margin(widened(outlook.seconds, left));
  if (may_end_sooner)
    seconds.low = std::min({seconds.low, soonest_share * seconds.median, last.total - phase.entered()});
  // A drift that is a hundredth likely would otherwise ask for days.
  constexpr double largest_limit_ratio = 1.5;
  seconds.limit = std::min(seconds.limit, largest_limit_ratio * seconds.high);
  if (exit.is_bounded)
    seconds.limit = std::max(seconds.limit, outlook.seconds.high * left.limit / left.median);
  // The time that the current iteration is overdue is lost for good.
  const double overdue = std::max(phase.seen - phase.advanced - outlook.pace, 0.0);
  return {.end = seconds + (last.total + overdue),
          .follows = phase.follows,
          .iteration = std::floor(last.iteration),
          .iterations = std::max(std::round(last.iteration + left.median), std::floor(last.iteration) + 1),
          .pace = outlook.pace,
          .iterations_left = left,
          .exit = exit.approach,
          .drifts = outlook.drifts,
          .may_end_sooner = may_end_sooner,
          .basis = {.began = phase.entered(),
                    .iterations = last.iteration - phase.history.clock.front().iteration,
                    .seconds = last.total - phase.entered(),
                    .is_fine = phase.follows.source == trace::CountSource::code &&
                               outlook.pace < finest_step_seconds,
                    .fills_memory = phase.fills_memory}};
}

}  // namespace

PhaseEnd project_phase(const Phase& phase, double confidence) {
  std::optional<Exit> first;
  bool awaits_tolerance = phase.has_unread_tolerance;
  bool is_counted = false;
  bool is_early = false;
  bool may_idle = false;
  double bound = INFINITY;
  const auto add = [&](Exit exit) {
    if (exit.approach == Approach::counted) bound = std::min(bound, exit.iterations.median);
    if (first) {
      if (first->iterations.median < exit.iterations.median) exit.approach = first->approach;
      exit.iterations = earliest(first->iterations, exit.iterations);
    }
    first = exit;
  };
  for (const auto& readings : phase.exits) {
    const Exit exit = follow_exit(readings, confidence);
    if (exit.approach == Approach::met) return {.has_ended = true};
    may_idle |= exit.approach == Approach::none && counts_idle_rounds(readings);
    is_early |= exit.approach == Approach::early;
    awaits_tolerance |= exit.approach == Approach::unclear;
    is_counted |= exit.approach == Approach::counted;
    if (exit.approach >= Approach::counted) add(exit);
  }
  if (is_early) return {};
  // The comparison is fresher than the plan, as a bound may change.
  if (phase.trips && !is_counted && *phase.trips >= phase.done())
    add({Approach::counted, exactly(*phase.trips)});
  if (!first || phase.history.clock.size() < 2) return {.awaits_tolerance = awaits_tolerance};
  if ((awaits_tolerance || may_idle) && first->approach == Approach::counted &&
      first->iterations.median >= least_safeguard - 1)
    return {.awaits_tolerance = awaits_tolerance, .has_only_safeguard = true};
  first->is_bounded =
      first->approach == Approach::converging && bound <= widest_bound_ratio * first->iterations.median;
  if (first->is_bounded) first->iterations.limit = bound;
  if (first->is_bounded && std::ranges::any_of(phase.exits, asks_for_rounding_error))
    first->iterations.median = first->iterations.high = bound;
  const bool has_unseen_exit = phase.has_flag_exit && first->approach == Approach::counted;
  Projection projection = timed(phase, *first, awaits_tolerance || may_idle || has_unseen_exit, confidence);
  projection.basis.awaits_tolerance = awaits_tolerance;
  return {.projection = projection};
}

}  // namespace perfcast::forecast
