// When a job will end, from its own progress so far and with no model.
#pragma once

#include <optional>
#include <string>

#include "collector/traces.h"

namespace perfcast::forecast {

struct ProjectionOptions {
  double confidence = 0.9;
  // For a job that shows neither a loop nor its progress: how many steps it takes in all, and the MPI call
  // or kernel that comes once in each. Where `step` is empty, the calls that repeat together make a step.
  std::optional<double> total_steps;
  std::string step;
};

// What a projection follows.
struct Followed {
  enum class Source { loop, output, calls };
  Source source = Source::loop;
  std::string name;  // the feature
  std::string file;  // these two only for a loop
  unsigned line = 0;
};

// It ends with what it follows, and knows nothing of the work after that.
struct Projection {
  double seconds = 0;  // since the launch; 0 < low <= seconds <= high, and none of them is in the past
  double low = 0;
  double high = 0;
  double limit = 0;  // a one-sided 99% bound
  double done = 0;   // the share of `seconds` that has passed
  Followed follows;
  double iteration = 0;   // how many it has done,
  double iterations = 0;  // of how many in all,
  double pace = 0;        // and the seconds that one takes now
};

struct Projected {
  std::optional<Projection> projection;
  std::string reason;  // why there is none, as a clause: "no loop has run long enough to show its pace"
};

// For any moment of a run. `now` is in seconds since `timeline.launched`. It keeps no state, and gets
// tighter as the timeline grows.
Projected project(const collector::Timeline& timeline, double now, const ProjectionOptions& options = {});

// "the loop at heat.c:42", "the job's output" or "calls of MPI_Allreduce".
std::string describe(const Followed& followed);

}  // namespace perfcast::forecast
