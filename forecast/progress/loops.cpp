// The loops that run at one moment lie inside each other, and an outer one started earlier and ends later. So
// they are taken from the inside out, and each that can be followed replaces what was found within it.
#include "forecast/progress/loops.h"

#include <fmt/format.h>

#include <cmath>

namespace perfcast::forecast {
namespace {

// A loop that is entered again is a new phase if it is to last this many times as long as all before.
constexpr double phase_ratio = 2;
// What an iteration does besides its first inner loop is unseen, and may be this share more.
constexpr double unseen_share = 0.25;

// A residual may rise or stall at first, but a probe does not wait for ever.
constexpr double longest_hope_seconds = 10;

constexpr const char* follow_output =
    "follow its output with --progress REGEX --total N, or record some runs and train a model";

class LoopWalk {
 public:
  explicit LoopWalk(double confidence) : confidence_(confidence) {}

  void take(const Phase& phase) {
    if (phase.is_in_first_iteration()) return take_new(phase);
    if (phase.has_stalled()) {
      if (phase.is_known_to_run) enclose(phase);
      return;
    }
    const PhaseEnd end = project_phase(phase, confidence_);
    if (end.has_ended) {
      if (phase.entries == 1 && !found_.projection)
        refuse(fmt::format("{} has ended, and what follows shows no progress", describe(phase.follows)),
               Prospect::unknown);
    } else if (end.projection) {
      take_followed(phase, *end.projection);
    } else if (phase.entries == 1) {
      take_endless(phase, end);
    }
  }

  const Projected& found() const { return found_; }

 private:
  void refuse(std::string reason, Prospect prospect) {
    found_ = {std::nullopt, std::move(reason), prospect, follow_output};
  }

  void enclose(const Phase& phase) {
    if (found_.projection && !found_.projection->inside) found_.projection->inside = phase.follows;
  }

  // A loop in its first iteration has no pace, but the loop inside it tells when that iteration will end.
  void take_new(const Phase& phase) {
    if (!phase.is_known_to_run || phase.entries > 1 || phase.trips == 1.0) return;
    if (!phase.trips && !phase.has_bound) return enclose(phase);
    if (!phase.trips || !found_.projection) {
      return refuse(fmt::format("{} has not finished its first iteration", describe(phase.follows)),
                    Prospect::likely);
    }
    Projection& whole = *found_.projection;
    const double pace = whole.end.median - phase.entered();
    whole.end = whole.end.each([&](double end) { return std::lerp(phase.entered(), end, *phase.trips); });
    for (double* end : {&whole.end.high, &whole.end.limit}) *end += unseen_share * pace * *phase.trips;
    whole.follows = phase.follows;
    whole.iteration = 0;
    whole.iterations = *phase.trips;
    whole.pace = pace;
    whole.exit = Approach::counted;
    whole.drifts = false;
  }

  void take_followed(const Phase& phase, const Projection& projection) {
    const bool outlasts =
        projection.end.median - phase.entered() > phase_ratio * (phase.entered() - phase.first_entered);
    if (phase.entries > 2 && !outlasts) {
      if (!found_.projection)
        refuse(fmt::format("{} starts again and again, and nothing shows how often", describe(phase.follows)),
               Prospect::unknown);
      return;
    }
    found_ = {projection};
  }

  // What runs inside a loop with no end in sight is one of its steps.
  void take_endless(const Phase& phase, const PhaseEnd& end) {
    const std::string what = describe(phase.follows);
    constexpr double iterations_to_judge = 8;
    if (end.awaits_tolerance) {
      refuse(fmt::format("{} is not nearing its tolerance steadily", what),
             phase.seen - phase.entered() < longest_hope_seconds ? Prospect::likely : Prospect::unknown);
    } else if (end.has_only_safeguard) {
      refuse(fmt::format("{} counts only towards a safeguard, and its other exit cannot be foreseen", what),
             Prospect::unknown);
    } else if (phase.has_bound && phase.done() < iterations_to_judge) {
      refuse(fmt::format("{} has done too few iterations", what), Prospect::likely);
    } else if (phase.follows.source == trace::CountSource::output) {
      found_ = {
          std::nullopt,
          phase.has_bound ? "the job's output is not nearing its total" : "the job's output has no total",
          Prospect::unlikely, "give the position at which it ends with --total N"};
    } else {
      refuse(fmt::format("{} compares nothing that moves towards an end", what),
             phase.fills_memory ? Prospect::likely : Prospect::unknown);
    }
  }

  double confidence_;
  Projected found_{std::nullopt, "no loop has run long enough to show its pace", Prospect::unknown,
                   follow_output};
};

}  // namespace

Projected project_loops(const std::vector<Phase>& phases, double confidence) {
  LoopWalk walk(confidence);
  for (const Phase& phase : phases) {
    if (!phase.follows.is_call()) walk.take(phase);
  }
  return walk.found();
}

}  // namespace perfcast::forecast
