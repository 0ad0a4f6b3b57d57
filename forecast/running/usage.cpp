#include "forecast/running/usage.h"

#include <algorithm>

#include "collector/profile/costs.h"
#include "collector/profile/gpu_activity.h"
#include "forecast/progress/interval.h"
#include "instrument/trace/system_features.h"

namespace perfcast::forecast {
namespace {

// Slurm counts whole seconds, and takes a moment to start a script.
constexpr double least_seconds_before = 3;
// Ranks that ran for this share of the run leave too little for anything else to matter.
constexpr double covering_share = 0.95;
// A process whose use of cores is within these bounds has one thread at work all along. One that is lower
// on average may still have needed many at times.
constexpr double least_single_use = 0.9;
constexpr double most_single_use = 1.03;

bool has_unended_ranks(const collector::Profile& profile) {
  double open = 0;
  for (const auto& [name, call] : collector::mpi_calls(profile))
    open += trace::starts_mpi(name) ? call.calls : trace::ends_mpi(name) ? -call.calls : 0;
  return open > 0;
}

RunOutcome outcome_of(const collector::Ending& ending, const collector::Profile& profile,
                      const collector::SlurmRequest& request, bool was_signalled, bool has_failed_step) {
  if (ending.is_out_of_memory) return RunOutcome::out_of_memory;
  const bool is_past_limit = request.limit_seconds && request.used_seconds >= request.limit_seconds;
  if (ending.status == base::Status::timeout ||
      (ending.status == base::Status::killed && (request.is_out_of_time || is_past_limit)))
    return RunOutcome::out_of_time;
  if (was_signalled) return RunOutcome::signalled;
  if (ending.status == base::Status::killed) return RunOutcome::killed;
  if (ending.status == base::Status::failed) return RunOutcome::failed;
  return has_failed_step || has_unended_ranks(profile) ? RunOutcome::step_failed : RunOutcome::whole;
}

std::optional<CoreUse> core_use(const collector::Ending& ending, const collector::Profile& profile,
                                const collector::SlurmRequest& request) {
  const collector::Feature* traced = collector::find_feature(profile, trace::cpu_seconds);
  const collector::Feature* wall = collector::find_feature(profile, collector::wall_seconds);
  const collector::Feature* in_mpi = collector::find_feature(profile, collector::mpi_seconds);
  const auto waited_for = ending.usage.find(trace::cpu_seconds);
  // The kernel's sum has the processes on this node whose parents have waited for them. One that is killed
  // with its parent is missing, and srun's tasks are no children of ours.
  const double own = waited_for == ending.usage.end() ? 0 : waited_for->second;
  const bool has_own = waited_for != ending.usage.end() && request.nodes == 1;
  const bool is_own_whole = has_own && ending.signal == 0 && ending.interruption == 0 &&
                            ending.status != base::Status::timeout && !ending.is_out_of_memory;
  const bool do_ranks_cover = traced && wall && !collector::mpi_calls(profile).empty() &&
                              wall->sum >= covering_share * ending.seconds * profile.ranks;
  if (ending.seconds <= 0 || (!is_own_whole && !wall)) return std::nullopt;
  return CoreUse{std::max(own, traced ? traced->sum : 0) / ending.seconds, !is_own_whole && !do_ranks_cover,
                 wall && in_mpi && wall->sum > 0 ? std::min(in_mpi->sum / wall->sum, 1.0) : 0};
}

std::optional<GpuUse> gpu_use(const collector::Ending& ending, const collector::Profile& profile,
                              const collector::SlurmRequest& request) {
  const std::vector<collector::GpuDevice> devices = collector::gpu_activity(profile).devices;
  if (devices.empty() || ending.seconds <= 0) return std::nullopt;
  GpuUse use;
  for (const collector::GpuDevice& device : devices) {
    use.busy_share += device.busy_seconds / ending.seconds;
    use.peak_bytes = std::max(use.peak_bytes, device.peak_memory_bytes);
  }
  const int count =
      request.gpus > 0 ? request.gpus : std::max(profile.ranks, static_cast<int>(devices.size()));
  use.busy_share = std::min(use.busy_share / count, 1.0);  // Ranks that share a GPU each count their time.
  return use;
}

bool is_single_threaded(const Usage& usage, const collector::Profile& profile) {
  if (!usage.cores || usage.cores->is_lower_bound || usage.gpus) return false;
  const double seconds = usage.seconds - usage.seconds_before;
  const collector::Feature* cpu = collector::find_feature(profile, trace::cpu_seconds);
  const double mean = usage.cores->busy / profile.ranks;
  return mean >= least_single_use && mean <= most_single_use && cpu && cpu->max <= most_single_use * seconds;
}

}  // namespace

Usage usage_of(const collector::Ending& ending, const collector::Profile& profile,
               const collector::SlurmRequest& request, bool was_signalled, bool has_failed_step) {
  Usage usage{outcome_of(ending, profile, request, was_signalled, has_failed_step), ending.seconds};
  if (const double before = request.used_seconds.value_or(0) - ending.seconds;
      before >= least_seconds_before) {
    usage.seconds += before;
    usage.seconds_before = before;
  }
  usage.memory = measured_memory(profile, usage.outcome == RunOutcome::whole);
  usage.cores = core_use(ending, profile, request);
  usage.gpus = gpu_use(ending, profile, request);
  return usage;
}

std::optional<NextRequest> next_request(const Usage& usage, const collector::Profile& profile,
                                        const collector::SlurmRequest& request,
                                        const std::optional<Checkpoint>& checkpoint) {
  if (usage.outcome != RunOutcome::whole) return std::nullopt;
  const double work_seconds = with_limit_margin(exactly(usage.seconds)).limit;
  const double lead =
      std::max(request.warning_seconds, checkpoint ? lead_after(*checkpoint, work_seconds) : 0);
  NextRequest next{work_seconds + lead, lead};
  if (usage.memory && std::isfinite(usage.memory->limit)) next.memory_bytes = usage.memory->limit;
  // With memory for each core, fewer cores are less memory.
  if (usage.seconds_before == 0 && (next.memory_bytes || !request.is_memory_per_core) &&
      is_single_threaded(usage, profile)) {
    next.needs_one_core_per_task = request.cores_per_task > 1;
    next.needs_one_task = profile.ranks == 1 && request.nodes == 1 && request.tasks > 1;
  }
  return next;
}

}  // namespace perfcast::forecast
