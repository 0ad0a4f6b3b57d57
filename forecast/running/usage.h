// What a run has used, beside what its job asked for, and what to ask for next time.
#pragma once

#include <optional>

#include "collector/job/job.h"
#include "collector/job/slurm_request.h"
#include "collector/profile/profile.h"
#include "forecast/memory/memory.h"
#include "forecast/running/checkpoint.h"

namespace perfcast::forecast {

enum class RunOutcome : uint8_t {
  whole,
  out_of_time,
  out_of_memory,
  signalled,  // to save its state
  killed,
  failed,
  step_failed,  // It exited with 0, but a step of its script failed, or some ranks never ended MPI.
};

struct CoreUse {
  double busy = 0;  // the mean number of cores
  bool is_lower_bound = false;
  double mpi_share = 0;  // of the ranks' time
};

struct GpuUse {
  double busy_share = 0;  // of the mean GPU; where their number is unknown, of the mean rank's
  std::optional<double> peak_bytes;
};

struct Usage {
  RunOutcome outcome = RunOutcome::whole;
  double seconds = 0;         // with those before,
  double seconds_before = 0;  // in which a batch script did other things
  std::optional<Memory> memory;
  std::optional<CoreUse> cores;
  std::optional<GpuUse> gpus;
};

// `was_signalled` as in job_signal.h.
Usage usage_of(const collector::Ending& ending, const collector::Profile& profile,
               const collector::SlurmRequest& request, bool was_signalled, bool has_failed_step);

struct NextRequest {
  double seconds = 0;
  double lead_seconds = 0;  // of those, so that no signal to checkpoint comes before the job's end
  std::optional<double> memory_bytes;
  bool needs_one_core_per_task = false;
  bool needs_one_task = false;
};

// None after a run that was not whole.
std::optional<NextRequest> next_request(const Usage& usage, const collector::Profile& profile,
                                        const collector::SlurmRequest& request,
                                        const std::optional<Checkpoint>& checkpoint);

}  // namespace perfcast::forecast
