// A strategy chooses the next configuration. It learns only from the history, so a study resumes by
// handing it the old one.
#pragma once

#include "study/history.h"

namespace perfcast::study {

struct Request {
  Point point;  // allowed; one that has run is measured `again`, or else replaces its trial
  std::string purpose;
  bool again = false;                    // one more run of a finished trial; it costs time, but no run
  std::optional<double> cutoff_seconds;  // stop the run after this long, and keep it as a lower bound
  // Where a study goes by probes, any request is one, at this closeness, unless it asks for a whole run.
  bool whole = false;
  double closeness = 1;
};

class Strategy {
 public:
  virtual ~Strategy() = default;
  // Nothing means "not now" while trials are running, and ends the search when none is.
  virtual std::optional<Request> ask(const History& history) = 0;
};

}  // namespace perfcast::study
