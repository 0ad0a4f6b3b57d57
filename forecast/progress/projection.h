// When a job will end, from its own progress so far and with no model.
#pragma once

#include <optional>
#include <string>

#include "collector/profile/traces.h"
#include "forecast/progress/exit.h"

namespace perfcast::forecast {

struct ProjectionOptions {
  double confidence = 0.9;
  // For a job that shows neither a loop nor its progress: how many steps it takes in all, and an MPI call
  // or kernel that comes in each. Where `step` is empty it is the rarest, if the others keep time with it.
  std::optional<double> total_steps;
  std::string step;
  double calls_per_step = 1;
};

// What a projection follows.
struct Followed {
  enum class Source { loop, output, calls };
  Source source = Source::loop;
  std::string name;  // the feature
  std::string file;  // these two only for a loop
  unsigned line = 0;
};

// What a projection rests on, by which a probe tells whether to watch for longer.
struct Evidence {
  double began = 0;       // when the loop whose pace was measured did, since the launch
  double iterations = 0;  // that it has done,
  double seconds = 0;     // in this time
  double ends = 0;        // when it will; before the job does, if it is inside another loop's first iteration
  bool is_late = false;   // its current iteration has taken much longer than the others
  bool is_fine = false;   // an iteration takes microseconds, as in a loop over data
  bool is_named_as_set_up = false;
  bool awaits_tolerance = false;  // it has one, which it does not yet near steadily
};

// It ends with what it follows, and knows nothing of the work after that.
struct Projection {
  double seconds = 0;  // since the launch; 0 < low <= seconds <= high, and none of them is in the past
  double low = 0;
  double high = 0;
  double limit = 0;  // a one-sided 99% bound
  double done = 0;   // the share of `seconds` that has passed
  Followed follows;
  double iteration = 0;                               // how many it has done,
  double iterations = 0;                              // of how many in all,
  double pace = 0;                                    // and the seconds that one takes now
  models::Approach exit = models::Approach::counted;  // the one that is met first
  bool drifts = false;                                // the pace changes steadily
  bool may_end_sooner = false;                        // it has another exit, whose time cannot be told
  std::optional<Followed> inside;                     // a loop around it, which may or may not enter it again
  Evidence evidence;
};

// Whether waiting may bring a projection.
enum class Prospect {
  unlikely,
  unknown,
  likely,  // something with an end is under way
};

struct Projected {
  std::optional<Projection> projection;
  std::string reason;  // why there is none, as a clause: "no loop has run long enough to show its pace"
  Prospect prospect = Prospect::unknown;
  std::string fix;  // what the user can do about it
};

// For any moment of a run. `now` is in seconds since `timeline.launched`. It keeps no state, and gets
// tighter as the timeline grows.
Projected project(const collector::Timeline& timeline, double now, const ProjectionOptions& options = {});

// The seconds that the loop takes from its start, as they looked at that time of the trace. It reads only the
// loop's own features, so a lean build gives the same.
std::optional<double> projected_loop_seconds(const trace::Trace& process, const std::string& loop,
                                             double seconds);

// "the loop at heat.c:42", "the job's output" or "calls of MPI_Allreduce".
std::string describe(const Followed& followed);

}  // namespace perfcast::forecast
