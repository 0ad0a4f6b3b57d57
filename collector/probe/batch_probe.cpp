#include "collector/probe/batch_probe.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <random>
#include <set>

#include "base/files.h"
#include "base/stop_signals.h"
#include "base/text.h"
#include "collector/probe/scratch_folder.h"
#include "slurm/commands.h"
#include "slurm/queue.h"
#include "slurm/times.h"

namespace perfcast::collector {
namespace {

namespace fs = std::filesystem;

// For starting the job, loading the model and stopping the ranks.
constexpr double spare_seconds = 60;
constexpr double file_poll_seconds = 0.1;
// NFS may hide another node's new file for a minute.
constexpr double longest_file_delay_seconds = 90;

std::string text_of(const fs::path& file) { return fs::exists(file) ? base::read_file(file) : ""; }

// A short limit is what lets the job be backfilled. Under it, --time-min would be refused and --signal would
// come at once. Nor is the job to wait for anything, or to send mail.
slurm::SbatchOptions short_job_options(const BatchProbe& probe) {
  const double enough = probe.longest_seconds + spare_seconds;
  const double limit = std::min(probe.options.time_limit().value_or(enough), enough);
  return probe.options
      .without({"time-min", "signal", "deadline", "array", "dependency", "kill-on-invalid-dep", "begin",
                "hold", "mail-type", "mail-user"})
      .with("time", slurm::format_limit(limit))
      .with("no-requeue");
}

// --export may keep our own settings from the job, and a script may choose its input by the job's name.
std::string exports_of(const BatchProbe& probe) {
  std::vector<std::string> variables;
  for (char** entry = environ; *entry; ++entry) {
    if (std::string_view(*entry).starts_with("PERFCAST_")) variables.emplace_back(*entry);
  }
  if (const auto name = probe.options.value("job-name")) variables.push_back("SLURM_JOB_NAME=" + *name);
  variables.insert(variables.end(), probe.variables.begin(), probe.variables.end());
  std::string lines;
  for (const std::string& variable : variables) lines += "export " + base::shell_word(variable) + "\n";
  if (probe.options.has("array")) lines += "export SLURM_ARRAY_JOB_ID=$SLURM_JOB_ID\n";
  return lines;
}

class ProbeJobs {
 public:
  ProbeJobs(const slurm::SbatchOptions& options, const fs::path& store, const base::Warn& warn)
      : scratch_(fs::absolute(store)),
        queue_(
            warn, [this](double seconds) { pause_for(seconds); }, options),
        clusters_(options.value("clusters").value_or("")),
        prefix_(fmt::format("perfcast-probe-{:08x}-", std::random_device()())) {}

  // By name, as the id is not known where sbatch was interrupted.
  ~ProbeJobs() {
    try {
      for (const size_t job : live_)
        slurm::call_slurm(slurm::on_clusters({"scancel", "--quiet", "--name=" + name_of(job)}, clusters_));
    } catch (const std::exception&) {
      return;  // They are short, and find their folder gone.
    }
  }
  ProbeJobs(const ProbeJobs&) = delete;
  ProbeJobs& operator=(const ProbeJobs&) = delete;

  // Returns the job's id, unless it is denied.
  std::optional<std::string> submit(const BatchProbe& probe) {
    const size_t job = outputs_.size();
    outputs_.emplace_back();
    // Another shell may drop the functions that the user has exported, such as `module`.
    const std::string script =
        fmt::format("#!/bin/bash\n{0}(\n{1}\n) > {2}out 2> {2}err\necho $? > {2}status\n", exports_of(probe),
                    probe.line, base::shell_word(file(job, "").string()));
    live_.insert(job);
    try {
      return ids_[job] =
                 queue_.submit({name_of(job), short_job_options(probe), file(job, "slurm"), script}).id;
    } catch (const slurm::Denied& denial) {
      if (!denial.option.empty()) throw;
      finish(job, {.failure = denial, .is_denied = true});
      return std::nullopt;
    }
  }

  std::vector<BatchProbeOutput> wait() {
    const auto all_have_answered = [&] {
      for (const size_t job : std::set(live_)) take_answer(job);
      return live_.empty();
    };
    double seconds = slurm::next_pause(0);
    while (!holds_within(seconds, all_have_answered)) {
      seconds = slurm::next_pause(seconds);
      const std::vector<slurm::BatchJob> listed = queue_.jobs_named(prefix_);
      for (const size_t job : std::set(live_)) {
        const auto found = std::ranges::find(listed, name_of(job), &slurm::BatchJob::name);
        settle(job, found == listed.end() ? slurm::BatchJob{.id = ids_[job]} : *found);
      }
    }
    return outputs_;
  }

 private:
  // None starts with another's.
  std::string name_of(size_t job) const { return fmt::format("{}{:04}", prefix_, job); }
  fs::path file(size_t job, const char* name) const {
    return scratch_.path() / fmt::format("{}.{}", job, name);
  }

  void pause_for(double seconds) const {
    signals_.sleep(seconds);
    if (signals_.caught() != 0) throw base::Interrupted(signals_.caught());
  }

  bool holds_within(double seconds, const std::function<bool()>& holds) const {
    for (int poll = 0; !holds(); ++poll) {
      if (poll * file_poll_seconds >= seconds) return false;
      pause_for(file_poll_seconds);
    }
    return true;
  }

  void finish(size_t job, BatchProbeOutput output) {
    outputs_[job] = std::move(output);
    live_.erase(job);
  }

  bool take_answer(size_t job) {
    int status = 0;
    if (!(std::ifstream(file(job, "status")) >> status)) return false;
    finish(job, {text_of(file(job, "out")), text_of(file(job, "err")), status});
    return true;
  }

  // A job that the controller has forgotten has no state.
  void settle(size_t job, const slurm::BatchJob& listed) {
    if (listed.is_denied()) {
      queue_.cancel(listed);
      const base::Error denial(fmt::format("the probe's job {} cannot start ({})", listed.id, listed.reason),
                               "check the options for sbatch");
      return finish(job, {.failure = denial, .is_denied = true});
    }
    queue_.warn_if_stuck(listed);
    const std::string state = listed.state.empty() ? "UNKNOWN" : listed.state;
    if (state != "UNKNOWN" && !listed.has_ended()) return;
    if (holds_within(state == "COMPLETED" ? longest_file_delay_seconds : 0, [&] { return take_answer(job); }))
      return;
    const char* fix = state == "CANCELLED" ? ""
                      : state == "TIMEOUT" ? "give it a longer --time"
                      : state == "OUT_OF_MEMORY"
                          ? "give it more --mem"
                          : "the nodes need Perfcast and the store at the same paths as here";
    finish(job,
           {.err = text_of(file(job, "err")) + text_of(file(job, "slurm")),
            .failure = base::Error(
                fmt::format("the probe's job {} ended as {}, with no prediction", listed.id, state), fix)});
  }

  base::StopSignals signals_;
  ScratchFolder scratch_;
  slurm::BatchQueue queue_;
  std::string clusters_;
  std::string prefix_;
  std::vector<BatchProbeOutput> outputs_;
  std::map<size_t, std::string> ids_;
  std::set<size_t> live_;
};

}  // namespace

std::vector<BatchProbeOutput> run_batch_probes(
    const std::vector<BatchProbe>& probes, const fs::path& store,
    const std::function<void(size_t, const std::string&)>& submitted, const base::Warn& warn) {
  if (probes.empty()) return {};
  ProbeJobs jobs(probes.front().options, store, warn);
  for (size_t place = 0; place < probes.size(); ++place) {
    if (const auto id = jobs.submit(probes[place])) submitted(place, *id);
  }
  return jobs.wait();
}

}  // namespace perfcast::collector
