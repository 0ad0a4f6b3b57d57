// When one phase will end: its iterations from the first exit that is met, times its pace.
#pragma once

#include "forecast/progress/phases.h"

namespace perfcast::forecast {

// What a projection rests on, by which a probe tells whether to watch for longer.
struct ProjectionBasis {
  double began = 0;       // when the phase whose pace was measured did
  double iterations = 0;  // that it has done,
  double seconds = 0;     // in this time
  bool is_fine = false;   // an iteration takes microseconds, as in a loop over data
  bool fills_memory = false;
  std::optional<double> telling_probe_seconds;  // A probe that may take this long waits to see what follows.
  bool awaits_tolerance = false;                // it has one, which it does not yet near steadily
  bool is_transient = false;                    // its pace has yet to settle
};

// It ends with what it follows, and knows nothing of the work after that.
struct Projection {
  Interval end;
  Followed follows;
  double iteration = 0;   // how many it has done,
  double iterations = 0;  // of how many in all,
  double pace = 0;        // and the seconds that one takes now
  Interval iterations_left;
  Approach exit = Approach::counted;  // the one that is met first
  bool drifts = false;                // the pace changes steadily
  bool may_end_sooner = false;        // it has another exit, whose time cannot be told
  std::optional<Followed> inside;     // a loop around it, which may or may not enter it again
  bool is_found = false;              // in the job's output, with no pattern given
  std::string doubt;                  // why that is only a lower bound
  ProjectionBasis basis;
};

// One whose interval is too wide is no answer, unless it is an upper bound.
inline bool is_telling(const Projection& projection) {
  constexpr double widest_ratio = 30;
  return projection.may_end_sooner || projection.end.high <= widest_ratio * projection.end.low;
}

struct PhaseEnd {
  bool has_ended = false;
  bool awaits_tolerance = false;
  bool has_only_safeguard = false;       // it counts towards a limit that it is not meant to reach
  std::optional<Projection> projection;  // in the trace's time
};

PhaseEnd project_phase(const Phase& phase, double confidence);

}  // namespace perfcast::forecast
