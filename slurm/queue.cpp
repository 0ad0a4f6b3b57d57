#include "slurm/queue.h"

#include <fmt/core.h>
#include <re2/re2.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "slurm/commands.h"

namespace perfcast::slurm {
namespace {

using namespace std::chrono_literals;

constexpr double shortest_pause_seconds = 0.25;
constexpr double longest_pause_seconds = 30;
constexpr double pause_growth = 1.3;
// A controller's restart or fail-over takes minutes. One that has never answered may not be there at all.
constexpr auto longest_outage = 30min;
constexpr auto longest_first_outage = 2min;

bool says(const std::string& text, const char* pattern) { return RE2::PartialMatch(text, pattern); }

}  // namespace

bool BatchJob::has_ended() const { return is_final_slurm_state(state); }

double next_pause(double seconds) {
  return std::clamp(seconds * pause_growth, shortest_pause_seconds, longest_pause_seconds);
}

void BatchQueue::warn_once(const std::string& sentence) {
  if (warnings_.insert(sentence).second) warn_(sentence);
}

void BatchQueue::patiently(const std::function<void()>& call) {
  const auto deadline =
      std::chrono::steady_clock::now() + (has_answered_ ? longest_outage : longest_first_outage);
  for (double seconds = next_pause(0);; seconds = next_pause(seconds)) {
    try {
      call();
      has_answered_ = true;
      return;
    } catch (const SlurmUnreachable& fault) {
      if (std::chrono::steady_clock::now() > deadline)
        throw base::Error(fault.what(), "run the same command when the controller is back");
      pause_(seconds);  // First, as Ctrl-C also ends the command that was called.
      warn_once(std::string(fault.what()) + "; trying again");
    }
  }
}

std::string BatchQueue::cluster() {
  std::string configuration;
  patiently([&] { configuration = call_slurm({"scontrol", "show", "config"}); });
  std::string name;
  RE2::PartialMatch(configuration, R"(\nClusterName *= (\S+))", &name);
  return name;
}

std::string BatchQueue::submit(const Submission& submission) {
  // Of two equal options, the later counts. In a file's name, % starts a pattern.
  std::string output = submission.output;
  RE2::GlobalReplace(&output, "%", "%%");
  std::vector<std::string> words = {"sbatch"};
  words.insert(words.end(), submission.options.begin(), submission.options.end());
  words.insert(words.end(), {"--parsable", "--job-name=" + submission.name, "--output=" + output,
                             "--error=" + output, "--open-mode=append"});
  std::string id;
  bool may_have_arrived = false;
  const auto send = [&] {
    // Only the answer may have been lost.
    if (std::exchange(may_have_arrived, true)) {
      if (const auto jobs = jobs_named(submission.name); !jobs.empty()) id = jobs.front().id;
    }
    if (!id.empty()) return;
    const std::string answer = call_slurm(words, submission.script);
    // A site's filter may print more.
    if (!RE2::PartialMatch(answer, R"((?m)^(\d+)(?:;\S+)?$)", &id))
      throw SlurmUnreachable("sbatch did not print the job's id");
  };
  for (double seconds = next_pause(0);; seconds = next_pause(seconds)) {
    try {
      patiently(send);
      return id;
    } catch (const SlurmRefusal& refusal) {
      if (says(refusal.what(), "configuration is not available|More processors|Node count spec"))
        throw TooLarge(refusal.what(), "check the options for sbatch");
      if (!says(refusal.what(), "(Max|Grp)SubmitJob"))
        throw base::Error(refusal.what(), "check the options for sbatch");
      warn_once("you have as many jobs as the site allows, so the next waits for one to end");
      may_have_arrived = false;
      pause_(seconds);
    }
  }
}

std::vector<BatchJob> BatchQueue::jobs_named(const std::string& prefix) {
  std::vector<std::vector<std::string>> rows;
  patiently([&] {
    rows = list_slurm_jobs({"JobID", "Name", "State", "Reason", "exit_code"},
                           {fmt::format("--user={}", getuid())});
  });
  std::vector<BatchJob> jobs;
  for (const std::vector<std::string>& row : rows) {
    if (!row[1].starts_with(prefix)) continue;
    // Older versions print a wait status, and newer ones STATUS:SIGNAL.
    const size_t colon = row[4].find(':');
    const auto code = static_cast<int>(std::strtol(row[4].c_str() + (colon + 1), nullptr, 10));
    const BatchJob& job = jobs.emplace_back(BatchJob{row[0], row[1], row[2], row[3], WTERMSIG(code)});
    if (job.state == "PENDING" &&
        says(job.reason, "^Partition|[Hh]eld|PerJob|Invalid|BadConstraints|Never")) {
      warn_once(fmt::format("job {0} will not start by itself ({1}); mend that, or: scancel {0}", job.id,
                            job.reason));
    }
  }
  return jobs;
}

void BatchQueue::cancel(const std::string& id) {
  patiently([&] { call_slurm({"scancel", "--quiet", id}); });
}

std::string accounted_state(const std::string& id) {
  try {
    const std::string state =
        call_slurm({"sacct", "--noheader", "--allocations", "--parsable2", "--jobs=" + id, "--format=State"});
    return state.substr(0, state.find_first_of(" \n"));  // "CANCELLED by 1001"
  } catch (const base::Error&) {
    return {};
  }
}

}  // namespace perfcast::slurm
