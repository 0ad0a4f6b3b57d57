// A program is rebuilt between runs of one command, so their variance would count the very changes that are
// looked for. The median step from one repeat to the next ignores them.
#include "collector/profile/noise.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "base/statistics.h"

namespace perfcast::collector {
namespace {

constexpr size_t fewest_pairs = 3;
constexpr size_t most_pairs_of_a_run = 40;  // Older ones may have met another machine.
constexpr double median_normal_size = 0.6745;
// A margin is two deviations, and more where few pairs gave the deviation: about Student's t with half as
// many degrees of freedom as pairs, since a median wastes the other half.
constexpr double sure_deviations = 2;
constexpr double deviations_for_few = 8;
constexpr double least_margin = 0.01;
// Without repeats: runs that vary by 3.5%, as on a shared node.
const double assumed_margin = std::log(1.1);

void add_steps(const base::Run& like, const base::Run& partner, const std::vector<base::Run>& runs,
               std::vector<double>& steps) {
  const size_t most = steps.size() + most_pairs_of_a_run;
  const auto is_compared = [&](const base::Run& run) { return run.id == like.id || run.id == partner.id; };
  const base::Run* later = nullptr;
  for (auto run = runs.rbegin(); run != runs.rend() && steps.size() < most; ++run) {
    if (!is_repeat(*run, like) || run->status != base::Status::ok || !(run->seconds > 0.0)) continue;
    if (later && !(is_compared(*later) && is_compared(*run)))
      steps.push_back(std::abs(std::log(*later->seconds / *run->seconds)));
    later = &*run;
  }
}

}  // namespace

bool is_repeat(const base::Run& one, const base::Run& other) {
  return std::tie(one.app, one.machine, one.params, one.command) ==
         std::tie(other.app, other.machine, other.params, other.command);
}

// Variances add up, so a part's deviation goes with the root of its share.
bool Noise::is_exceeded(double before, double after, double whole_seconds) const {
  const double part = (before + after) / 2;
  const double share =
      2 * std::tanh(margin / 2);  // of the mean of two times whose logarithms are that far apart
  return std::abs(after - before) >
         std::max(share * std::sqrt(part * std::max(whole_seconds, part)), least_seconds);
}

Noise estimate_noise(const base::Run& before, const base::Run& after, const std::vector<base::Run>& runs) {
  std::vector<double> steps;
  add_steps(before, after, runs, steps);
  if (!is_repeat(before, after)) add_steps(after, before, runs, steps);
  if (steps.size() < fewest_pairs)
    return {assumed_margin, 0, before.command.empty() ? 0 : launch_jitter_seconds};
  const double deviations = sure_deviations + deviations_for_few / static_cast<double>(steps.size());
  return {std::max(deviations * base::median(steps) / median_normal_size, least_margin), steps.size()};
}

}  // namespace perfcast::collector
