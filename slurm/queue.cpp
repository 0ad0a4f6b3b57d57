#include "slurm/queue.h"

#include <fmt/core.h>
#include <re2/re2.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "slurm/commands.h"

namespace perfcast::slurm {
namespace {

using namespace std::chrono_literals;

// Each look locks the controller's job table, and sites throttle or bar users who poll faster.
constexpr double shortest_pause_seconds = 3;
constexpr double longest_pause_seconds = 30;
constexpr double pause_growth = 1.3;
// A controller's restart or fail-over takes minutes. One that has never answered may not be there at all.
constexpr auto longest_outage = 30min;
constexpr auto longest_first_outage = 2min;

// Slurm's reasons, such as QOSMaxCpuPerJobLimit, AssocMaxGRESPerNode and QOSMinCpuNotSatisfied.
constexpr const char* limit_of_one_job =
    R"((QOS|Assoc)\w*(PerJob|PerNode)|QOSMin|^Partition(Config|NodeLimit|TimeLimit)|^MaxMemPerLimit)";
constexpr const char* too_large =
    "configuration is not available|More processors|Node count spec|CPU count|Memory specification|Memory "
    "required|"
    "time limit is invalid|violates accounting/QOS policy";

bool says(const std::string& text, const char* pattern) { return RE2::PartialMatch(text, pattern); }

[[noreturn]] void throw_for_refusal(const std::string& said) {
  constexpr std::array bad_values{
      std::pair{"Invalid qos", "qos"}, std::pair{"Invalid partition", "partition"},
      std::pair{"Invalid feature", "constraint"}, std::pair{"Invalid generic resource", "gres"},
      std::pair{"Invalid license", "licenses"}};
  if (says(said, too_large)) throw Denied(said);
  for (const auto& [words, option] : bad_values) {
    if (says(said, words)) throw Denied(said, option);
  }
  throw base::Error(said, "check the options for sbatch");
}

}  // namespace

bool BatchJob::has_ended() const { return is_final_slurm_state(state); }

bool BatchJob::is_denied() const {
  return state == "PENDING" && !has_choices && says(reason, limit_of_one_job);
}

double next_pause(double seconds) {
  return std::clamp(seconds * pause_growth, shortest_pause_seconds, longest_pause_seconds);
}

void BatchQueue::warn_once(const std::string& sentence) {
  if (warnings_.insert(sentence).second) warn_(sentence);
}

void BatchQueue::patiently(const std::function<void()>& call) {
  const auto deadline = Clock::now() + (has_answered_ ? longest_outage : longest_first_outage);
  for (double seconds = next_pause(0);; seconds = next_pause(seconds)) {
    std::string fault;
    try {
      call();
      has_answered_ = true;
      return;
    } catch (const SlurmUnreachable& outage) {
      fault = outage.what();
    } catch (const SlurmRefusal& refusal) {
      // --clusters needs the database, and Slurm has the same words for its outage as for a wrong name.
      fault = refusal.what();
      if (!has_answered_ || !says(fault, "can't be reached now")) throw;
    }
    if (Clock::now() > deadline) throw base::Error(fault, "run the same command when the controller is back");
    pause_(seconds);  // First, as Ctrl-C also ends the command that was called.
    warn_once(fault + "; trying again");
  }
}

std::string BatchQueue::cluster() {
  std::string name = clusters_;
  if (name.empty())
    patiently([&] { name = parse_configuration(call_slurm({"scontrol", "show", "config"}))["ClusterName"]; });
  return name;
}

JobId BatchQueue::submit_within_quota(const std::function<JobId()>& send) {
  bool had_no_jobs = false;
  for (double seconds = next_pause(0);; seconds = next_pause(seconds)) {
    try {
      return send();
    } catch (const SlurmRefusal& refusal) {
      const std::string said = refusal.what();
      if (!says(said, "(Max|Grp)SubmitJob")) throw_for_refusal(said);
      // Sites bar an account by allowing it no jobs.
      if (had_no_jobs) {
        throw base::Error(said + "; yet you have no job in the queue",
                          "give --account or --qos, as your default may not submit; or its quota is used up");
      }
      // The last one may have ended since the refusal, so it is tried once more.
      had_no_jobs = std::ranges::all_of(own_jobs(), &BatchJob::has_ended);
      if (had_no_jobs) continue;
      warn_once(
          "you have as many jobs as the site allows, so the next waits for one to end; if you have few, "
          "check --account");
      pause_(seconds);
    }
  }
}

JobId BatchQueue::submit(const Submission& submission) {
  // In a file's name, % starts a pattern.
  std::string output = submission.output;
  RE2::GlobalReplace(&output, "%", "%%");
  const JobRequest request{submission.options.with("job-name", submission.name)
                               .with("output", output)
                               .with("error", output)
                               .with("open-mode", "append"),
                           submission.script};
  return submit_within_quota([&] {
    JobId job;
    bool may_have_arrived = false;
    patiently([&] {
      // Only the answer may have been lost.
      std::vector<BatchJob> named;
      if (std::exchange(may_have_arrived, true)) named = jobs_named(submission.name);
      job = named.empty() ? call_sbatch(request)
                          : JobId{named.front().id, clusters_.empty() ? "" : named.front().cluster};
    });
    return job;
  });
}

JobId BatchQueue::submit_once(const JobRequest& request) {
  return submit_within_quota([&] {
    JobId job;
    patiently([&] {
      try {
        job = call_sbatch(request);
      } catch (const SlurmUnreachable& fault) {
        // Its last words say what became of its last try.
        if (says(fault.what(),
                 "(connect failure|Connection refused|Rate limit|standby mode|temporarily)[^;]*$"))
          throw;
        throw base::Error(fault.what(),
                          "the job may be queued all the same; look with `squeue --me` before you try again");
      }
    });
    return job;
  });
}

std::vector<BatchJob> BatchQueue::own_jobs() {
  if (last_look_) {
    const double since = std::chrono::duration<double>(Clock::now() - *last_look_).count();
    if (since < shortest_pause_seconds) pause_(shortest_pause_seconds - since);
  }
  std::vector<std::string> options = {fmt::format("--user={}", getuid())};
  if (!clusters_.empty()) options.push_back("--clusters=" + clusters_);
  std::vector<std::vector<std::string>> rows;
  patiently(
      [&] { rows = list_slurm_jobs({"JobID", "Name", "State", "Reason", "exit_code", "Cluster"}, options); });
  last_look_ = Clock::now();
  std::vector<BatchJob> jobs;
  for (const std::vector<std::string>& row : rows) {
    // Older versions print a wait status, and newer ones STATUS:SIGNAL.
    const size_t colon = row[4].find(':');
    const auto code = static_cast<int>(std::strtol(row[4].c_str() + (colon + 1), nullptr, 10));
    jobs.push_back({row[0], row[1], row[2], row[3], WTERMSIG(code), row[5], has_choices_});
  }
  return jobs;
}

std::vector<BatchJob> BatchQueue::jobs_named(const std::string& prefix) {
  std::vector<BatchJob> jobs = own_jobs();
  std::erase_if(jobs, [&](const BatchJob& job) { return !job.name.starts_with(prefix); });
  return jobs;
}

void BatchQueue::warn_if_stuck(const BatchJob& job) {
  if (job.is_denied() ||
      (job.state == "PENDING" && says(job.reason, "^Partition|[Hh]eld|Invalid|BadConstraints|Never"))) {
    warn_once(fmt::format("job {0} will not start by itself ({1}); mend that, or: {2} {0}", job.id,
                          job.reason, cancel_line()));
  }
}

void BatchQueue::cancel(const BatchJob& job) {
  // Two clusters may each have a job of that id.
  patiently(
      [&] { call_slurm(on_clusters({"scancel", "--quiet", job.id}, clusters_.empty() ? "" : job.cluster)); });
}

std::string BatchQueue::cancel_line() const {
  return clusters_.empty() ? "scancel" : "scancel --clusters=" + base::shell_word(clusters_);
}

std::string BatchQueue::accounted_state(const std::string& id, const std::string& name) const {
  try {
    // sacct reads no SLURM_CLUSTERS.
    const std::string state =
        call_slurm_again(on_clusters({"sacct", "--noheader", "--allocations", "--parsable2", "--jobs=" + id,
                                      "--name=" + name, "--format=State"},
                                     clusters_));
    return state.substr(0, state.find_first_of(" \n"));  // "CANCELLED by 1001"
  } catch (const base::Error&) {
    return {};
  }
}

}  // namespace perfcast::slurm
