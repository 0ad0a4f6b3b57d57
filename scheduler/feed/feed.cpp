#include "scheduler/feed/feed.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <algorithm>
#include <cstring>
#include <ctime>

#include "slurm/commands.h"
#include "slurm/times.h"

namespace perfcast::scheduler {
namespace {

namespace fs = std::filesystem;

// Each is a request that locks the controller's job table. Backfill, too, looks at 500 jobs by default.
constexpr size_t most_set_in_a_cycle = 500;
constexpr int attempts_to_withdraw = 3;
constexpr Seconds between_saves = hour;
// Added to the interval for a slow cycle, or for the restart of a feed that was killed.
constexpr Seconds spare_time = 10 * minute;

Seconds clock_now() { return std::time(nullptr); }

base::Descriptor lock_state(const fs::path& folder) {
  std::error_code ignored;
  fs::create_directories(folder, ignored);
  base::Descriptor lock(open((folder / "lock").c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (!lock) {
    throw base::Error(fmt::format("cannot keep a journal in {}: {}", folder.string(), std::strerror(errno)),
                      "name a folder on a local disk with --state");
  }
  if (flock(lock.get(), LOCK_EX | LOCK_NB) == 0) return lock;
  if (errno == EWOULDBLOCK)
    throw base::Error("another feed is applying from " + folder.string(), "stop it first");
  throw base::Error(fmt::format("cannot lock {}: {}", folder.string(), std::strerror(errno)),
                    "name a folder on a local disk with --state");
}

LimitChange change_to(const QueuedJob& queued, Seconds time_min, Seconds now) {
  return {now, queued.job.id, queued.family, queued.job.user, time_min, queued.job.request};
}

}  // namespace

Feed::Feed(FeedOptions options, base::Warn warn, Announce announce)
    : options_(std::move(options)),
      warn_(std::move(warn)),
      announce_(std::move(announce)),
      lock_(options_.apply ? lock_state(options_.state) : base::Descriptor()),
      journal_(options_.state / "journal.json") {}

Controller Feed::identify_controller() {
  Controller controller = read_controller();
  is_bound_ = false;
  journal_.bind_to(controller.cluster);
  is_bound_ = true;
  return controller;
}

void Feed::start() {
  JobModel model = options_.model ? JobModel::load(*options_.model) : JobModel();
  const Controller controller = identify_controller();
  if (options_.apply && controller.refusal) {
    withdraw();
    throw base::Error(std::string("nothing is applied: ") + controller.refusal->what(),
                      controller.refusal->fix());
  }
  const std::map<std::string, Partition> partitions = read_partitions(clock_now());
  for (const std::string& name : options_.pilot.partitions) {
    if (!partitions.contains(name))
      throw base::BadInput("there is no partition " + name, "list them with: sinfo");
  }
  if (options_.apply && !controller.has_task_prolog) {
    warn_(
        "slurm.conf has no TaskProlog, so a backfilled job will find its predicted end in "
        "SLURM_JOB_END_TIME; install share/perfcast/task-prolog");
  }
  if (const fs::path file = options_.state / feed_model_file; fs::exists(file)) {
    try {
      if (JobModel saved = JobModel::load(file); saved.latest_end() > model.latest_end())
        model = std::move(saved);
    } catch (const base::Error& fault) {
      warn_(std::string(fault.what()) + "; the feed goes on without it");
    }
  }
  model_saved_ = clock_now();
  adviser_.emplace(caught_up(std::move(model), controller.cluster, clock_now(), warn_),
                   options_.takes_users_predictions);
}

Cycle Feed::cycle() {
  const std::vector<QueuedJob> queue = read_queue();
  adviser_->learn(queue);
  Cycle cycle{.jobs_learnt = adviser_->model().jobs_learnt()};
  for (const QueuedJob& queued : queue) {
    if (!queued.is_pending() && !queued.is_running()) continue;
    cycle.jobs.push_back(adviser_->predict(queued));
    cycle.jobs.back().is_ours = journal_.origin_of(queued) != nullptr;
  }
  const Seconds now = clock_now();
  decide(cycle.jobs, {read_partitions(now), options_.pilot, now, options_.interval + spare_time});
  cycle.controller = identify_controller();  // Last, so that the answer is fresh when it is acted on.
  if (options_.apply) {
    warn_of_cut_limits(cycle.jobs);
    cycle.controller.refusal ? withdraw() : apply(cycle.jobs, now);
    journal_.forget_all_but(queue, now);
    if (now - model_saved_ > between_saves) save_model();
  }
  std::erase_if(cycle.jobs, [&](const LimitAdvice& advice) { return !options_.pilot.admits(advice.queued); });
  return cycle;
}

void Feed::apply(const std::vector<LimitAdvice>& jobs, Seconds now) {
  std::vector<LimitChange> changes;
  size_t set = 0;
  for (const LimitAdvice& advice : jobs) {
    const Seconds present = advice.is_ours ? advice.queued.time_min : 0;
    if (!advice.queued.is_pending() || advice.time_min == present) continue;
    if (advice.time_min == 0 || ++set <= most_set_in_a_cycle)
      changes.push_back(change_to(advice.queued, advice.time_min, now));
  }
  if (changes.empty()) return;
  journal_.record(changes);
  make(changes);
}

void Feed::make(const std::vector<LimitChange>& changes) {
  std::map<Seconds, std::vector<LimitChange>> groups;  // Those to clear come first.
  for (const LimitChange& change : changes) groups[change.time_min].push_back(change);
  for (const auto& [time_min, group] : groups) {
    std::vector<std::string> ids(group.size());
    std::ranges::transform(group, ids.begin(), &LimitChange::id);
    try {
      set_time_min(ids, time_min);
      for (const LimitChange& change : group) announce_(change);
    } catch (const slurm::SlurmRefusal& fault) {
      warn_(fault.what());  // as for a job that has just ended
    }
  }
}

void Feed::withdraw() {
  if (journal_.empty()) return;
  if (!is_bound_) identify_controller();  // The same ids are other jobs on another cluster.
  for (int attempt = 0;; ++attempt) {
    std::vector<LimitChange> changes;
    for (const QueuedJob& queued : read_queue()) {
      if (queued.is_pending() && journal_.origin_of(queued))
        changes.push_back(change_to(queued, 0, clock_now()));
    }
    if (changes.empty()) return;
    if (attempt == attempts_to_withdraw) {
      throw base::Error(
          fmt::format("{} pending jobs still have the feed's TimeMin, such as {}", changes.size(),
                      changes.front().id),
          "as SlurmUser or root, run: perfcast jobs serve --clear --state " + options_.state.string());
    }
    try {
      journal_.record(changes);
    } catch (const base::Error& fault) {
      warn_(fault.what());  // A full disk must not keep jobs at risk.
    }
    make(changes);
  }
}

// It can happen between the removal of the flag and the next cycle. The feed never sets a TimeLimit itself.
void Feed::warn_of_cut_limits(const std::vector<LimitAdvice>& jobs) {
  for (const LimitAdvice& advice : jobs) {
    const Job& job = advice.queued.job;
    const LimitChange* origin = advice.queued.is_running() ? journal_.origin_of(advice.queued) : nullptr;
    if (!origin || job.request >= origin->request || !warned_of_.insert(job.id).second) continue;
    warn_(
        fmt::format("job {0} asked for {1} and runs with {2}; unless its user did that, restore it with: "
                    "scontrol update JobId={0} TimeLimit={1}",
                    job.id, origin->request == no_limit ? "UNLIMITED" : slurm::format_limit(origin->request),
                    slurm::format_limit(job.request)));
  }
}

void Feed::save_model() {
  if (!options_.apply || !adviser_ || adviser_->model().jobs_learnt() == 0) return;
  model_saved_ = clock_now();
  try {
    adviser_->model().save(options_.state / feed_model_file);
  } catch (const base::Error& fault) {
    warn_(fault.what());
  }
}

}  // namespace perfcast::scheduler
