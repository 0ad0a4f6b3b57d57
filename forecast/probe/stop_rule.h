// When a probe has seen enough, and when it gives up.
#pragma once

#include <optional>

#include "forecast/estimate/estimate.h"

namespace perfcast::forecast {

class StopRule {
 public:
  // A limit that the user gave is used up before it gives up; the usual one only while there is hope.
  // A pace is watched for `patience` times as long as usual.
  explicit StopRule(std::optional<double> longest_seconds, double patience = 1)
      : longest_seconds_(longest_seconds), patience_(patience) {}

  // Takes each look at the job in turn, and returns whether to stop it.
  bool is_over(const Estimate& estimate, double now, bool is_script = false);
  // In place of a look, while the job is known to be on its way.
  void keep_hoping(double now) { hopeful_until_ = undecided_until_ = now; }

 private:
  bool has_seen_enough(const Projection& projection, double now, bool is_script) const;

  std::optional<double> longest_seconds_;
  double patience_;
  std::optional<double> first_modelled_;
  double hopeful_until_ = 0;
  double undecided_until_ = 0;
};

}  // namespace perfcast::forecast
