// The runs on each side of a comparison.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "collector/profile/comparison.h"

namespace perfcast::collector {

enum class Clock { wall, cpu };
inline constexpr std::array clock_names = {"wall", "cpu"};

struct TimedRun {
  base::Run run;
  std::optional<double> cpu_seconds;  // user and system, of all ranks

  // None where it was not measured. A run that did not succeed may have one.
  std::optional<double> seconds_by(Clock clock) const;
};

TimedRun timed(const ProfiledRun& profiled);

// Repeats of one job.
struct Sample {
  std::vector<TimedRun> runs;  // oldest first, and at least one
  ProfiledRun typical;         // the median by wall time, or the first that did not succeed
};

Sample sample_of(const std::vector<ProfiledRun>& runs);

// Why its times do not stand for the whole job; empty if they do.
std::string fault_in(const Sample& sample, Clock clock);

// These two are for a sample without a fault.
std::vector<double> log_times(const Sample& sample, Clock clock);
double median_seconds(const Sample& sample, Clock clock);

struct Sides {
  Sample before;
  Sample after;
  bool paired = false;  // each run of one side ran next to that of the other
  // Runs of either app, oldest first, which tell the noise where the samples are too small to.
  std::vector<TimedRun> history;
};

// Of the two typical runs.
Noise noise_of(const Sides& sides, Clock clock);

}  // namespace perfcast::collector
