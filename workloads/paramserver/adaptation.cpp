#include "workloads/paramserver/adaptation.h"

#include <algorithm>
#include <utility>

namespace perfcast::workloads::paramserver {
namespace {

// Less waiting, or a smaller saving of time, is not worth staler reads.
constexpr double notable_share = 0.1;
// Stale reads make the loss jitter by less than this share; a larger rise is the start of an oscillation.
constexpr double notable_rise = 1e-3;
// One raise may be too small to outlast a straggler's turn. Three that gain nothing mean that a rank is
// always slow, which no bound cures.
constexpr int patience = 3;
constexpr int first_rest = 4;
constexpr int max_doublings = 10;

}  // namespace

void Adaptation::observe(const Iteration& iteration) {
  const std::optional<Iteration> previous = std::exchange(last_, iteration);
  if (previous && staleness_ > 0 && iteration.loss > previous->loss * (1 + notable_rise)) {
    return retreat(staleness_ / 2);
  }
  if (before_raising_ && iteration.seconds < (1 - notable_share) * before_raising_->seconds) {
    before_raising_.reset();
    fruitless_raises_ = 0;
  }
  const bool waits = iteration.waiting_seconds > notable_share * iteration.seconds;
  if (before_raising_ && waits && (++fruitless_raises_ == patience || staleness_ == most_)) {
    return retreat(before_raising_->staleness);
  }
  if (resting_ > 0) {
    --resting_;
  } else if (waits && staleness_ < most_) {
    if (!before_raising_) before_raising_ = iteration;
    staleness_ = std::min(most_, 2 * staleness_ + 1);
  }
}

// Each retreat doubles the time until the next try.
void Adaptation::retreat(WorkerClock staleness) {
  staleness_ = staleness;
  before_raising_.reset();
  fruitless_raises_ = 0;
  resting_ = first_rest << std::min(retreats_++, max_doublings);
}

}  // namespace perfcast::workloads::paramserver
