// A loop's course so far, read from a trace, and the projection of that one loop.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "forecast/progress/pace.h"
#include "forecast/progress/projection.h"

namespace perfcast::forecast {

// The loop by which a trace of the job's output tells its progress.
inline constexpr std::string_view output_loop = "progress";

// It covers the loop's latest entry. Times are the trace's own.
struct Course {
  Followed follows;
  double entries = 1;
  double first_entered = 0;
  double advanced = 0;  // when it was last seen in a new iteration
  double seen = 0;      // when it was last seen at all
  bool is_known_to_run = false;
  bool has_bound = false;             // other than the 0 of a check for errors
  bool has_unread_tolerance = false;  // its comparison comes only now and then
  std::optional<double> trips;        // as planned when it was entered
  std::vector<std::vector<models::ExitReading>> exits;
  models::PaceHistory history;  // its clock is never empty

  double entered() const { return history.clock.front().total; }
  double done() const { return history.clock.back().iteration; }
  bool is_in_first_iteration() const { return done() < 1; }
  // It has ended unseen, or is one of those whose iterations are commands or phases.
  bool has_stalled() const;
};

// The loops that may be running at that time of the trace, the latest to start first. Only the named one, and
// without the work of others, if a name is given.
std::vector<Course> courses_of(const trace::Trace& process, double seconds, std::string_view only = {});

// The names of a loop's features that its course may be read from, the loop's own first.
std::vector<std::string> features_of_course(const std::string& loop);

// By the words of its function and its condition, such as readMesh or while(getline(...)).
bool is_named_as_set_up(const std::string& name);

struct CourseEnd {
  bool has_ended = false;
  bool awaits_tolerance = false;
  bool has_only_safeguard = false;       // it counts towards a limit that it is not meant to reach
  std::optional<Projection> projection;  // in the trace's time, and without its share done
};

CourseEnd project_course(const Course& course, double confidence);

}  // namespace perfcast::forecast
