// This user's jobs in Slurm's queue. Each call outlasts a short outage of the controller.
#pragma once

#include <filesystem>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "base/error.h"

namespace perfcast::slurm {

struct BatchJob {
  std::string id;
  std::string name;
  std::string state;  // as squeue names it
  std::string reason;
  int signal = 0;  // that ended its script

  bool has_ended() const;
};

struct Submission {
  std::string name;  // that no other job has, so that it can be found without its id
  std::vector<std::string> options;
  std::filesystem::path output;
  std::string script;
};

// The options that ask for more than any node or partition has.
struct TooLarge : base::Error {
  using Error::Error;
};

// Every call throws Error, and whatever `pause` throws.
class BatchQueue {
 public:
  using Pause = std::function<void(double seconds)>;
  BatchQueue(base::Warn warn, Pause pause) : warn_(std::move(warn)), pause_(std::move(pause)) {}

  std::string cluster();
  // Returns the job's id. Waits while the user has as many jobs as the site allows. Throws TooLarge.
  std::string submit(const Submission& submission);
  // Ended jobs too, while the controller remembers them. Warns of those that will not start by themselves.
  std::vector<BatchJob> jobs_named(const std::string& prefix);
  void cancel(const std::string& id);

 private:
  void patiently(const std::function<void()>& call);
  void warn_once(const std::string& sentence);

  base::Warn warn_;
  Pause pause_;
  bool has_answered_ = false;
  std::set<std::string> warnings_;
};

// How a job ended that the controller has forgotten; empty where there is no accounting.
std::string accounted_state(const std::string& id);

// The pause before the next look at the queue, which grows so that a long wait does not burden the
// controller.
double next_pause(double seconds);

}  // namespace perfcast::slurm
