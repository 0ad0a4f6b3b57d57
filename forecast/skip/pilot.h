// Decides, at each look at a probed job, which of its running loops may skip ahead.
#pragma once

#include <set>
#include <vector>

#include "forecast/skip/permit.h"

namespace perfcast::forecast {

// A job that ends so soon is simply run.
inline constexpr double brief_job_seconds = 8;

// What a second try does otherwise. The sets are of the loops' keys.
struct SkipBans {
  std::set<uint64_t> waited_out;
  std::set<uint64_t> only_cut;  // it is left without a jump
  bool steps = false;           // no step of a script is shortened
  bool all = false;             // the job is run to its end
};

struct Steering {
  std::vector<Permit> granted;  // at this look
  bool is_under_way = false;    // a loop is being watched, sampled or waited out
  bool is_at_work = false;      // outside any loop without a count
};

class Pilot {
 public:
  // `closeness` is that of trace::SkipOrder; loops are watched for its square as long.
  Pilot(SkipBans bans, double confidence, double closeness)
      : bans_(std::move(bans)), confidence_(confidence), closeness_(closeness) {}

  // `now` is in the timeline's time, and the probe may last `seconds_left` longer.
  Steering look(const collector::Timeline& timeline, double now, double seconds_left);

  // Whether the loop will skip once it has been watched, or has done so.
  bool can_skip(const collector::Timeline& timeline, const Followed& loop);

  const std::vector<Permit>& permits() const { return permits_; }
  Outlines& outlines() { return outlines_; }

 private:
  SkipBans bans_;
  double confidence_;
  double closeness_;
  Outlines outlines_;
  std::vector<Permit> permits_;
};

}  // namespace perfcast::forecast
