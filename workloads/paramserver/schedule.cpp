#include "workloads/paramserver/schedule.h"

#include <algorithm>
#include <cmath>

namespace perfcast::workloads::paramserver {
namespace {

// The rate falls as 1/t, which ends the batches' noise at any horizon. This many steps halve it.
constexpr double halving_steps = 1000;
// Descent with a delay of d steps is stable while rate * (1 + 2d) stays below about pi. The curvature that
// the rate is scaled by is a bound, which leaves some room.
constexpr double stability_limit = 4;

}  // namespace

bool converged(const TrainingSchedule& schedule, const TrainingProgress& progress) {
  const double loss = progress.losses[0];
  if (progress.iterations > 0 && schedule.target_loss > 0 && loss <= schedule.target_loss) return true;
  if (progress.iterations < progress.losses.size() || schedule.tolerance == 0) return false;
  // Over several changes, since stale reads make the loss jitter, and one or two may be small by chance.
  const auto [least, most] = std::ranges::minmax(progress.losses);
  return most - least <= (progress.losses.size() - 1) * schedule.tolerance * loss;
}

bool diverged(const TrainingProgress& progress) { return !std::isfinite(progress.losses[0]); }

Stride stride_at(const TrainingSchedule& schedule, uint64_t steps_done, int ranks, double staleness) {
  const double decay = 1 / (1 + static_cast<double>(steps_done) / halving_steps);
  if (schedule.rate > 0) return {schedule.rate * decay, 1};
  const double unseen_steps = static_cast<double>(schedule.steps) * (staleness + 1) - 1;
  const double delay = unseen_steps * (ranks - 1) / ranks;  // a worker does see its own
  return {decay, std::max(1.0, decay * (1 + 2 * delay) / stability_limit)};
}

}  // namespace perfcast::workloads::paramserver
