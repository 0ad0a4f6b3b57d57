// When a probe with no model has seen enough, and when it gives up.
#pragma once

#include <optional>

#include "forecast/progress/projection.h"

namespace perfcast::forecast {

class Patience {
 public:
  // A limit that the user gave is used up before it gives up; the default one only while there is hope.
  Patience(double longest_seconds, bool is_given) : longest_seconds_(longest_seconds), is_given_(is_given) {}

  // Takes each look at the job in turn, and returns whether to stop it.
  bool is_over(const Projected& projected, double now);

 private:
  bool has_seen_enough(const Projection& projection, double now) const;

  double longest_seconds_;
  bool is_given_;
  double hopeful_until_ = 0;
  double undecided_until_ = 0;
};

// Whether its interval is narrow enough to be called an answer.
bool is_an_answer(const Projection& projection);

}  // namespace perfcast::forecast
