// After probes: whole runs of the leaders and the default, which pass the study's check and give the gain. A
// whole run may take hours, so a leader gets one only while it may change the winner.
#pragma once

#include "tuner/final_check.h"

namespace perfcast::tuner {

// It goes by the history, so a resumed study goes on where it was.
class Confirmation : public study::Strategy {
 public:
  // `runs_each` is how many runs a whole trial makes.
  Confirmation(std::optional<study::Point> baseline, const study::Budget& budget, size_t runs_each)
      : baseline_(std::move(baseline)), budget_(budget), runs_each_(runs_each) {}

  std::optional<study::Request> ask(const study::History& history) override;
  // What the leader's and the default's whole runs would take, as far as they are still to come.
  double seconds_needed(const study::History& history) const;
  // From as much of it as has run, which may be nothing. It points into the history.
  Finding finding(const study::History& history) const;

 private:
  std::vector<const study::Trial*> due(const study::History& history) const;
  double seconds_of(const study::Trial& trial) const;

  std::optional<study::Point> baseline_;
  study::Budget budget_;
  size_t runs_each_;
  std::optional<size_t> earlier_repeats_;  // of the history, when it was first asked
};

}  // namespace perfcast::tuner
