// Replays a workload under a policy, on a machine that is one pool of like processors.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "scheduler/model/estimator.h"
#include "scheduler/simulator/workload.h"

namespace perfcast::scheduler {

// docs/scheduling.md gives their rules.
enum class Policy : uint8_t {
  fcfs,
  easy,
  easy_sjbf,
  easy_ranked,     // cheap jobs first, until one has waited long
  slurm,           // soft limits for pending jobs only: 23.11 to 25.05.3
  slurm_soft_ends  // for running jobs too: from 25.05.4
};
constexpr std::array<std::string_view, 6> policy_names = {"fcfs",        "easy",  "easy-sjbf",
                                                          "easy-ranked", "slurm", "slurm-soft-ends"};

inline std::string_view name_of(Policy policy) { return policy_names[static_cast<size_t>(policy)]; }

// Under `easy_ranked`, a job that has waited longer goes first, and no prediction may delay it.
constexpr Seconds ranked_patience = day;

// How often the feed to Slurm is taken to look at the queue. A job has no soft limit before it has looked.
constexpr Seconds feed_cycle = minute;

// Each job's start. The predictor learns of a job at its simulated end.
std::vector<Seconds> simulate_starts(const Workload& workload, Policy policy, Predictor predictor);

}  // namespace perfcast::scheduler
