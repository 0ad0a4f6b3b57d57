// How far two runs of one thing may differ by chance.
#pragma once

#include <vector>

#include "base/run.h"

namespace perfcast::collector {

// By how much the time to start a process varies.
inline constexpr double launch_jitter_seconds = 0.02;

struct Noise {
  double margin = 0;  // of log time; about one pair of equal runs in twenty differs by more
  size_t pairs = 0;   // of successive repeats, from which it was measured; 0 where it is assumed
  double least_seconds = 0;

  // Whether a part of a run of `whole_seconds`, or all of it, changed by more than chance.
  bool is_exceeded(double before, double after, double whole_seconds) const;
};

// They have the same app, machine, parameters and command.
bool is_repeat(const base::Run& one, const base::Run& other);

// From the repeats of either run among `runs`, which are oldest first.
Noise estimate_noise(const base::Run& before, const base::Run& after, const std::vector<base::Run>& runs);

}  // namespace perfcast::collector
