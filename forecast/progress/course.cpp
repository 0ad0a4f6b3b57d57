#include "forecast/progress/course.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <unordered_map>

#include "base/text.h"

namespace perfcast::forecast {
namespace {

using models::Approach;
using trace::Series;

constexpr int most_exits = 3;
// A loop has stalled once its current iteration has taken this many of the others, and half as long as all.
constexpr double stalling_iterations = 4;
constexpr double shortest_stall_seconds = 0.02;
constexpr double finest_step_seconds = 20e-6;
// A loop that may meet a tolerance at any time is given at least this share of what its other exits leave.
constexpr double soonest_share = 0.05;

// When it last changed up to that time.
std::optional<double> changed_at(const Series& series, double seconds) {
  const auto later = std::ranges::upper_bound(series.changes, seconds, {}, &trace::Sample::seconds);
  return later == series.changes.begin() ? std::nullopt : std::optional(std::prev(later)->seconds);
}

class CourseReader {
 public:
  CourseReader(const trace::Trace& process, double seconds) : process_(process), seconds_(seconds) {
    // An inline function has a series in each file that uses it, and the freshest is the one at work.
    for (const Series& series : process.series) {
      if (series.role == trace::Role::none && series.ticks.empty()) continue;
      const Series*& known = by_name_[series.name];
      if (!known || changed_at(*known, seconds) < changed_at(series, seconds)) known = &series;
    }
  }

  std::optional<Course> read(const Series& loop, bool with_work) const {
    if (loop.ticks.empty() || !loop.at(seconds_) || find(loop.name) != &loop) return std::nullopt;
    const Series* entries = find(loop.name + ".entries");
    const Series* trips = find(loop.name + ".trips");
    if (trips && trips->at(seconds_) == 0.0) return std::nullopt;
    Course course{.follows = {loop.name == output_loop ? Followed::Source::output : Followed::Source::loop,
                              loop.name, loop.file, loop.line},
                  .entries = entries ? entries->at(seconds_).value_or(1) : 1,
                  .first_entered = loop.ticks.front().seconds,
                  .advanced = *changed_at(loop, seconds_),
                  .seen = seconds_,
                  .is_known_to_run = trips != nullptr};
    if (trips && trips->at(seconds_) > 0.0) course.trips = trips->at(seconds_);
    // Ticks count on through all entries, so a later entry is known only from the snapshot that shows it.
    const double since = course.entries > 1 ? *changed_at(*entries, seconds_) : 0;
    const double before = course.entries > 1 ? loop.at(since).value_or(0) : 1;
    read_clock(loop, since, before, course);
    if (course.history.clock.empty()) return std::nullopt;
    if (course.entries > 1) course.trips.reset();
    for (int exit = 1; exit <= most_exits; ++exit) read_exit(loop, exit, since, before, course);
    if (with_work && course.entries == 1 && !course.has_stalled()) read_work(loop, course);
    return course;
  }

 private:
  const Series* find(const std::string& name) const {
    const auto found = by_name_.find(name);
    return found == by_name_.end() ? nullptr : found->second;
  }

  void read_clock(const Series& loop, double since, double before, Course& course) const {
    // Output is stamped as it comes, but a snapshot falls anywhere within an iteration.
    const double blur = course.follows.source == Followed::Source::output ? 0 : 0.5;
    std::vector<models::PaceMark> marks;
    for (const auto& [seconds, count] : loop.ticks) {
      if (course.entries == 1 && seconds <= seconds_) marks.push_back({count - 1, seconds});
    }
    for (const auto& [seconds, count] : loop.changes) {
      if (seconds >= since && seconds <= seconds_)
        marks.push_back({count - before + (course.entries > 1 ? 0 : blur), seconds, blur});
    }
    std::ranges::stable_sort(marks, {}, &models::PaceMark::total);
    auto& clock = course.history.clock;
    for (const models::PaceMark& mark : marks) {
      // A tick knows the start of its iteration, and no snapshot close by adds to that.
      while (mark.blur == 0 && !clock.empty() && clock.back().blur > 0 &&
             mark.iteration - clock.back().iteration < 2)
        clock.pop_back();
      if (clock.empty() || (mark.iteration >= clock.back().iteration + 1 && mark.total > clock.back().total))
        clock.push_back(mark);
    }
    // The pace so far tells how much of its current iteration it had done.
    if (clock.size() < 3 || clock.back().blur == 0 || course.entries > 1) return;
    const models::PaceMark& previous = clock[clock.size() - 2];
    const double pace =
        (previous.total - clock.front().total) / (previous.iteration - clock.front().iteration);
    clock.back().iteration = std::clamp(previous.iteration + (clock.back().total - previous.total) / pace,
                                        clock.back().iteration - blur, clock.back().iteration + blur * 0.99);
  }

  void read_exit(const Series& loop, int number, double since, double before, Course& course) const {
    const Series* bound = find(loop.name + ".bound" + std::to_string(number));
    const Series* cursor = find(loop.name + ".cursor" + std::to_string(number));
    const std::optional<double> limit = bound ? bound->at(seconds_) : std::nullopt;
    if (!limit) return;
    course.has_bound |= *limit != 0;
    if (!cursor) {
      // A loop over iterators has only its trip count. Any other would have compared by its second iteration.
      const bool counts = number == 1 && course.entries == 1 && !course.is_in_first_iteration() &&
                          *limit == std::trunc(*limit) && *limit >= course.done();
      course.has_unread_tolerance |= *limit > 0 && *limit < 1;
      if (counts && !course.trips) course.trips = limit;
      return;
    }
    auto& readings = course.exits.emplace_back();
    for (const double seconds : process_.snapshots) {
      const std::optional<double> count = loop.at(seconds);
      if (seconds < since || seconds > seconds_ || !count || !cursor->at(seconds) || !bound->at(seconds))
        continue;
      readings.push_back({*count - before, *cursor->at(seconds), *bound->at(seconds)});
    }
    // In a first iteration, a residual still has the value that merely lets the loop start.
    if (course.follows.source == Followed::Source::loop && course.entries == 1)
      std::erase_if(readings, [](const models::ExitReading& reading) { return reading.iteration < 1; });
  }

  void read_work(const Series& loop, Course& course) const {
    for (const auto& [seconds, count] : loop.ticks) {
      if (seconds > seconds_ || !std::ranges::binary_search(process_.snapshots, seconds)) continue;
      double work = 0;
      for (const Series& series : process_.series) {
        if (series.kind == trace::Kind::loop && series.role == trace::Role::none)
          work += series.at(seconds).value_or(0);
      }
      course.history.work.push_back({count - 1, work});
    }
  }

  const trace::Trace& process_;
  double seconds_;
  std::unordered_map<std::string_view, const Series*> by_name_;
};

// Such as the epochs without gain: a small count that stays below its bound, and may reach it at any time.
bool counts_patience(const std::vector<models::ExitReading>& readings) {
  return readings.size() > 1 && std::ranges::all_of(readings, [](const models::ExitReading& reading) {
           constexpr double most_patience = 1000;
           return reading.cursor == std::trunc(reading.cursor) && reading.cursor >= 0 &&
                  reading.cursor < reading.bound && reading.bound >= 2 && reading.bound <= most_patience;
         });
}

// The pass records no exit that tests a flag, but `while(!done&&...)` and `for(it<max_iter)` give one away.
bool is_named_as_capped(std::string name) {
  name.erase(0, name.rfind(':', name.find('(')) + 1);
  name = base::in_lower_case(name);
  return std::ranges::any_of(std::array{"(!", "&&!", "max_it", "maxit", "iter_max", "itermax", "itmax"},
                             [&](const char* sign) { return name.find(sign) != std::string::npos; });
}

// A limit that was set so high as never to be met.
bool is_mere_safeguard(const models::Exit& exit) {
  constexpr double least_safeguard = 9998;
  constexpr double round_number = 1000;
  constexpr double beyond_any_plan = 1e9;
  const double iterations = exit.iterations.middle;
  return exit.approach == Approach::counted && iterations >= least_safeguard &&
         (std::abs(std::remainder(iterations, round_number)) <= 2 || iterations >= beyond_any_plan);
}

double mean_pace(const Course& course) {
  const auto& clock = course.history.clock;
  return (clock.back().total - clock.front().total) /
         std::max(clock.back().iteration - clock.front().iteration, 1.0);
}

Projection timed(const Course& course, const models::Exit& exit, bool may_end_sooner, double confidence) {
  const models::PaceMark& last = course.history.clock.back();
  // Whatever the exit says, the iteration that is under way has yet to end.
  constexpr double least_iterations_left = 0.25;
  models::Range left = exit.iterations;
  for (double* iterations : {&left.low, &left.middle, &left.high, &left.limit})
    *iterations = std::max(*iterations - last.iteration, least_iterations_left);
  const models::PaceOutlook outlook =
      models::follow_pace(course.history, last.iteration + left.middle, confidence);
  models::Range seconds = models::widened(outlook.seconds, left);
  if (may_end_sooner) seconds.low = std::min(seconds.low, soonest_share * seconds.middle);
  // A drift that is a hundredth likely would otherwise ask for days.
  constexpr double largest_limit_ratio = 1.5;
  seconds.limit = std::min(seconds.limit, largest_limit_ratio * seconds.high);
  // The time that the current iteration is overdue is lost for good.
  const double overdue = std::max(course.seen - course.advanced - outlook.pace, 0.0);
  const double from = last.total + overdue;
  return {.seconds = from + seconds.middle,
          .low = from + seconds.low,
          .high = from + seconds.high,
          .limit = from + seconds.limit,
          .follows = course.follows,
          .iteration = std::floor(last.iteration),
          .iterations = std::max(std::round(last.iteration + left.middle), std::floor(last.iteration) + 1),
          .pace = outlook.pace,
          .exit = exit.approach,
          .drifts = outlook.drifts,
          .may_end_sooner = may_end_sooner,
          .evidence = {.began = course.entered(),
                       .iterations = last.iteration,
                       .seconds = last.total - course.entered(),
                       .ends = from + seconds.middle,
                       .is_late = overdue > stalling_iterations * outlook.pace + shortest_stall_seconds,
                       .is_fine = course.follows.source == Followed::Source::loop &&
                                  outlook.pace < finest_step_seconds,
                       .is_named_as_set_up = course.follows.source == Followed::Source::loop &&
                                             is_named_as_set_up(course.follows.name)}};
}

}  // namespace

bool is_named_as_set_up(const std::string& name) {
  constexpr std::array<std::string_view, 11> starts{"init",   "setup", "read",  "load",   "parse",  "warm",
                                                    "prepar", "alloc", "fgets", "fscanf", "getline"};
  const auto is_letter = [&](size_t at) { return std::isalpha(static_cast<unsigned char>(name[at])) != 0; };
  const auto is_capital = [&](size_t at) { return std::isupper(static_cast<unsigned char>(name[at])) != 0; };
  for (size_t at = name.find(':') + 1; at > 0 && at < name.size(); ++at) {
    if (is_letter(at - 1) && (is_capital(at - 1) || !is_capital(at))) continue;
    const auto starts_here = [&](std::string_view word) {
      return std::ranges::equal(word, std::string_view(name).substr(at, word.size()),
                                [](char a, unsigned char b) { return a == std::tolower(b); });
    };
    if (std::ranges::any_of(starts, starts_here)) return true;
  }
  return false;
}

bool Course::has_stalled() const {
  return !is_in_first_iteration() &&
         seen - advanced > std::max({stalling_iterations * mean_pace(*this),
                                     (history.clock.back().total - entered()) / 2, shortest_stall_seconds});
}

std::vector<Course> courses_of(const trace::Trace& process, double seconds, std::string_view only) {
  const CourseReader reader(process, seconds);
  std::vector<Course> courses;
  for (const Series& loop : process.series) {
    if (!only.empty() && loop.name != only) continue;
    if (auto course = reader.read(loop, only.empty())) courses.push_back(std::move(*course));
  }
  std::ranges::stable_sort(courses, std::greater(), &Course::entered);
  return courses;
}

std::vector<std::string> features_of_course(const std::string& loop) {
  std::vector<std::string> names = {loop, loop + ".trips"};
  for (int exit = 1; exit <= most_exits; ++exit) {
    for (const char* side : {".bound", ".cursor"}) names.push_back(loop + side + std::to_string(exit));
  }
  return names;
}

CourseEnd project_course(const Course& course, double confidence) {
  std::optional<models::Exit> first;
  bool awaits_tolerance = course.has_unread_tolerance;
  bool is_counted = false;
  bool is_early = false;
  bool has_unseen_exit = false;
  size_t moving_exits = 0;
  const auto add = [&](models::Exit exit) {
    if (first) {
      if (first->iterations.middle < exit.iterations.middle) exit.approach = first->approach;
      exit.iterations = models::earliest(first->iterations, exit.iterations);
    }
    first = exit;
  };
  for (const auto& readings : course.exits) {
    const models::Exit exit = models::follow_exit(readings, confidence);
    if (exit.approach == Approach::met) return {.has_ended = true};
    has_unseen_exit |= exit.approach == Approach::none && counts_patience(readings);
    moving_exits += !readings.empty() && readings.front().cursor != readings.back().cursor;
    is_early |= exit.approach == Approach::early;
    awaits_tolerance |= exit.approach == Approach::unclear;
    is_counted |= exit.approach == Approach::counted;
    if (exit.approach >= Approach::counted) add(exit);
  }
  if (is_early) return {};
  // The comparison is fresher than the plan, as a bound may change.
  if (course.trips && !is_counted && *course.trips >= course.done())
    add({Approach::counted, models::exactly(*course.trips)});
  has_unseen_exit |= moving_exits <= 1 && is_named_as_capped(course.follows.name);
  if (!first || course.history.clock.size() < 2) return {.awaits_tolerance = awaits_tolerance};
  const bool may_end_sooner = awaits_tolerance || has_unseen_exit;
  if (may_end_sooner && is_mere_safeguard(*first))
    return {.awaits_tolerance = awaits_tolerance, .has_only_safeguard = true};
  Projection projection = timed(course, *first, may_end_sooner, confidence);
  projection.evidence.awaits_tolerance = awaits_tolerance;
  return {.projection = projection};
}

}  // namespace perfcast::forecast
