// The loops that run at one moment lie inside each other, and an outer one started earlier and ends later. So
// they are taken from the inside out, and each that can be followed replaces what was found within it.
#include "forecast/progress/loops.h"

#include <fmt/format.h>

#include <algorithm>

#include "forecast/progress/course.h"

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

  void take(const Course& course) {
    if (course.is_in_first_iteration()) return take_new(course);
    const bool stalled = course.has_stalled();
    if (stalled) {
      if (course.is_known_to_run) enclose(course);
      return;
    }
    const CourseEnd end = project_course(course, confidence_);
    if (end.has_ended) {
      if (course.entries == 1 && !found_.projection)
        refuse(fmt::format("{} has ended, and what follows shows no progress", describe(course.follows)),
               Prospect::unknown);
    } else if (end.projection) {
      take_followed(course, *end.projection);
    } else if (course.entries == 1) {
      take_endless(course, end);
    }
  }

  const Projected& found() const { return found_; }

 private:
  void refuse(std::string reason, Prospect prospect) {
    found_ = {std::nullopt, std::move(reason), prospect, follow_output};
  }

  void enclose(const Course& course) {
    if (found_.projection && !found_.projection->inside) found_.projection->inside = course.follows;
  }

  // A loop in its first iteration has no pace, but the loop inside it tells when that iteration will end.
  void take_new(const Course& course) {
    if (!course.is_known_to_run || course.entries > 1 || course.trips == 1.0) return;
    if (!course.trips && !course.has_bound) return enclose(course);
    if (!course.trips || !found_.projection) {
      return refuse(fmt::format("{} has not finished its first iteration", describe(course.follows)),
                    Prospect::likely);
    }
    Projection& whole = *found_.projection;
    const double pace = whole.seconds - course.entered();
    for (double* end : {&whole.seconds, &whole.low, &whole.high, &whole.limit})
      *end = course.entered() + *course.trips * (*end - course.entered());
    for (double* end : {&whole.high, &whole.limit}) *end += unseen_share * pace * *course.trips;
    whole.follows = course.follows;
    whole.iteration = 0;
    whole.iterations = *course.trips;
    whole.pace = pace;
    whole.exit = models::Approach::counted;
    whole.drifts = false;
    is_repeated_ = false;
  }

  void take_followed(const Course& course, const Projection& projection) {
    const bool outlasts =
        projection.seconds - course.entered() > phase_ratio * (course.entered() - course.first_entered);
    if (course.entries > 2 && !outlasts) {
      if (!found_.projection)
        refuse(
            fmt::format("{} starts again and again, and nothing shows how often", describe(course.follows)),
            Prospect::unknown);
      return;
    }
    if (found_.projection && found_.projection->seconds > projection.seconds) return;
    found_ = {projection};
    // Threads enter a loop together, each for its own part.
    is_repeated_ = course.entries > 1 && course.entered() - course.first_entered > together_seconds;
  }

  // What runs inside a loop with no end in sight is one of its steps, unless it outlasts all of them.
  void take_endless(const Course& course, const CourseEnd& end) {
    if (const auto& inner = found_.projection;
        inner && !is_repeated_ &&
        inner->seconds - inner->evidence.began > phase_ratio * (inner->evidence.began - course.entered()))
      return enclose(course);
    const std::string what = describe(course.follows);
    constexpr double iterations_to_judge = 8;
    if (end.awaits_tolerance) {
      refuse(fmt::format("{} is not nearing its tolerance steadily", what),
             course.seen - course.entered() < longest_hope_seconds ? Prospect::likely : Prospect::unknown);
    } else if (end.has_only_safeguard) {
      refuse(fmt::format("{} counts only towards a safeguard, and its other exit cannot be foreseen", what),
             Prospect::unknown);
    } else if (course.has_bound && course.done() < iterations_to_judge) {
      refuse(fmt::format("{} has done too few iterations", what), Prospect::likely);
    } else if (course.follows.source == Followed::Source::output) {
      found_ = {
          std::nullopt,
          course.has_bound ? "the job's output is not nearing its total" : "the job's output has no total",
          Prospect::unlikely, "give the position at which it ends with --total N"};
    } else {
      refuse(fmt::format("{} compares nothing that moves towards an end", what),
             is_named_as_set_up(course.follows.name) ? Prospect::likely : Prospect::unknown);
    }
  }

  static constexpr double together_seconds = 0.05;

  double confidence_;
  Projected found_{std::nullopt, "no loop has run long enough to show its pace", Prospect::unknown,
                   follow_output};
  bool is_repeated_ = false;  // what was found is a later entry of its loop
};

}  // namespace

Projected project_loops(const trace::Trace& process, double seconds, double confidence) {
  LoopWalk walk(confidence);
  for (const Course& course : courses_of(process, seconds)) walk.take(course);
  return walk.found();
}

}  // namespace perfcast::forecast
