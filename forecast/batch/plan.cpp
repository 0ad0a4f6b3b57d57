#include "forecast/batch/plan.h"

#include "base/files.h"
#include "base/process.h"
#include "base/stop_signals.h"
#include "forecast/batch/earlier_runs.h"
#include "forecast/batch/habits.h"
#include "forecast/probe/probe.h"
#include "slurm/queue.h"

namespace perfcast::forecast {
namespace {

namespace fs = std::filesystem;

// A probe on this machine needs no cluster.
std::vector<slurm::PartitionLimits> partitions_of(const ScriptJob& job, bool is_here,
                                                  const base::Warn& warn) {
  if (!base::find_program("sbatch")) {
    if (is_here) return {};
    throw base::Error("there is no sbatch here", "probe the script on this machine with --here");
  }
  try {
    return slurm::partitions_for(job.options());
  } catch (const base::BadInput&) {
    throw;
  } catch (const base::Error& fault) {
    warn(std::string(fault.what()) + "; so the partition's limits are not known");
    return {};
  }
}

// They may be what another job makes, or what arrives each night.
bool waits_for_inputs(const ScriptJob& job) {
  return job.options().has("dependency") || job.options().has("begin");
}

ScriptForecast probe_or_wait(const ScriptJob& job, const ScriptProbeOptions& options,
                             const base::Warn& warn) {
  try {
    return probe_script(job, options, warn);
  } catch (const JobFailed& failure) {
    if (!waits_for_inputs(job)) throw;
    TaskForecast unknown;
    unknown.doubt(failure.what());
    return {unknown};
  }
}

}  // namespace

ScriptRequest request_for(const ScriptJob& job, const ScriptPlanning& planning, const base::Warn& warn) {
  for (const std::string& sentence : job.script.ignored) warn(sentence);
  const std::vector<slurm::PartitionLimits> partitions = partitions_of(job, planning.probe.is_here, warn);
  const EarlierRuns earlier(planning.probe.store, job);
  std::optional<ScriptForecast> known =
      planning.probes_anyway ? std::nullopt : earlier.forecast(planning.probe.confidence);
  ScriptRequest request{.forecast = known ? std::move(*known) : probe_or_wait(job, planning.probe, warn)};
  // A probe may have read what an earlier run has left, such as a checkpoint.
  if (request.forecast.runs > 0) request.tag = earlier.tag();
  if (base::read_file(job.file) != job.script.text)
    throw base::Error(job.name + " has changed during its probe", "try again");
  TaskForecast& worst = request.forecast.worst;
  earlier.correct(worst);
  if (waits_for_inputs(job))
    worst.doubt("it waits for another job or a later time, by when its inputs may have changed");
  if (const std::string word = habits_of(job.script.text).reads_time_limit; !word.empty())
    worst.doubt("it reads its own time limit (" + word + "), and may do as much as fits");
  request.limits = limits_for(job, worst, partitions, planning.terms);
  return request;
}

slurm::JobId submit_script(const ScriptJob& job, const ScriptRequest& request, const fs::path& store,
                           std::vector<std::string> run_flags, const base::Warn& warn) {
  if (request.limits.refusal) throw base::Error(*request.limits.refusal);
  Ticket ticket{request.tag, request.limits.signal_seconds};
  try {
    if (ticket.tag.empty()) ticket.tag = keep_inputs(store, job, inputs_of(job, request.forecast.worst));
  } catch (const std::exception& fault) {
    warn(std::string(fault.what()) + "; the next submit will probe it again");
  }
  run_flags.insert(run_flags.end(), {"--eta", "--store", fs::absolute(store)});
  const base::StopSignals signals;
  const auto pause = [&](double seconds) {
    signals.sleep(seconds);
    if (signals.caught() != 0) throw base::Interrupted(signals.caught());
  };
  return slurm::BatchQueue(warn, pause, request.limits.options)
      .submit_once({request.limits.options, wrapped_script(job, ticket, run_flags), job.arguments});
}

}  // namespace perfcast::forecast
