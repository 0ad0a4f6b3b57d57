// Which TimeMin a pending job should have. The feed to Slurm and its simulation share this rule.
#pragma once

#include <algorithm>
#include <optional>

#include "scheduler/job.h"

namespace perfcast::scheduler {

// Jobs that outrun their soft limits delay the head of the queue, again and again. So a job has one only
// if the head would wait no longer than this even were the job to use its whole request. Hence a job whose
// request is this much above its prediction never has one, and no job has once the head has waited this long.
constexpr Seconds soft_limit_patience = 2 * day;

// In seconds, and a whole number of minutes. Nothing means that the job should have no TimeMin, and that one
// set earlier should be cleared. `planned` is the prediction's; `longest_wait` is that of the partition's
// jobs that wait only for resources or priority, counted from when each became eligible.
inline std::optional<Seconds> soft_limit(Seconds planned, Seconds request, Seconds longest_wait,
                                         Seconds patience = soft_limit_patience) {
  const Seconds rounded = std::max<Seconds>(1, (planned + minute - 1) / minute) * minute;
  if (rounded >= request || longest_wait + request - rounded > patience) return std::nullopt;
  return rounded;
}

}  // namespace perfcast::scheduler
