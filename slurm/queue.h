// This user's jobs in Slurm's queue. Each call outlasts a short outage of the controller.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/error.h"
#include "slurm/sbatch.h"

namespace perfcast::slurm {

struct BatchJob {
  std::string id;
  std::string name;
  std::string state;  // as squeue names it
  std::string reason;
  int signal = 0;  // that ended its script
  std::string cluster;
  // Of partitions or QOSs. Its reason is then that of whichever Slurm tried last.
  bool has_choices = false;

  bool has_ended() const;
  // It is pending, and asks for what its QOS, account or partition gives to no job, at least while some nodes
  // are down.
  bool is_denied() const;
};

// A job of Perfcast's own making.
struct Submission {
  std::string name;  // that no other job has, so that it can be found without its id
  SbatchOptions options;
  std::filesystem::path output;
  std::string script;
};

// The options ask for what no node, partition, QOS or account gives to a job.
struct Denied : base::Error {
  explicit Denied(const std::string& what, std::string name = {})
      : Error(what, "check the options for sbatch"), option(std::move(name)) {}
  std::string option;  // whose value Slurm does not take, such as "qos"; empty where the job is too large
};

// Every call throws Error, and whatever `pause` throws.
class BatchQueue {
 public:
  using Pause = std::function<void(double seconds)>;
  // It looks at the clusters that `options` name, or else at the local one.
  BatchQueue(base::Warn warn, Pause pause, const SbatchOptions& options)
      : warn_(std::move(warn)),
        pause_(std::move(pause)),
        clusters_(options.value("clusters").value_or("")),
        has_choices_(
            (options.value("partition").value_or("") + options.value("qos").value_or("")).find(',') !=
            std::string::npos) {}

  // Its name, or their list.
  std::string cluster();
  // These wait while the user has as many jobs as the site allows, and throw Denied.
  JobId submit(const Submission& submission);
  // A user's job has no name to find it by, so where sbatch's answer is lost this throws Error, and does not
  // risk a second job.
  JobId submit_once(const JobRequest& request);
  // Ended jobs too, while the controller remembers them. Pauses first where the last look was less than a few
  // seconds ago.
  std::vector<BatchJob> jobs_named(const std::string& prefix);
  // Once for each job that will not start by itself.
  void warn_if_stuck(const BatchJob& job);
  // How a job ended that the controller has forgotten; empty where there is no accounting.
  std::string accounted_state(const std::string& id, const std::string& name) const;
  void cancel(const BatchJob& job);
  // For the user, who adds the ids.
  std::string cancel_line() const;

 private:
  using Clock = std::chrono::steady_clock;

  std::vector<BatchJob> own_jobs();
  JobId submit_within_quota(const std::function<JobId()>& send);
  void patiently(const std::function<void()>& call);
  void warn_once(const std::string& sentence);

  base::Warn warn_;
  Pause pause_;
  std::string clusters_;
  bool has_choices_;

  bool has_answered_ = false;
  std::optional<Clock::time_point> last_look_;
  std::set<std::string> warnings_;
};

// The pause before the next look at the queue, which grows so that a long wait does not burden the
// controller.
double next_pause(double seconds);

}  // namespace perfcast::slurm
