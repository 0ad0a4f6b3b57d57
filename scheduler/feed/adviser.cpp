#include "scheduler/feed/adviser.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "base/duration.h"
#include "scheduler/feed/accounting.h"
#include "scheduler/logs/job_log.h"

namespace perfcast::scheduler {
namespace {

// Habits change within months, and a longer query burdens the accounting database.
constexpr Seconds longest_history = 60 * day;

// Claiming a short time would be a way to jump the queue. A job that runs this many times its claim counts
// against its user, and one that does not counts in favour.
constexpr Seconds gross_overrun = 2;
constexpr int doubt_that_disqualifies = 3;
constexpr int most_doubt = 10;

}  // namespace

std::optional<Seconds> prediction_in(const std::string& comment) {
  constexpr std::string_view key = "perfcast=";
  std::istringstream words(comment);
  for (std::string word; words >> word;) {
    if (!word.starts_with(key)) continue;
    word.erase(word.find_last_not_of(",;") + 1);
    try {
      const double seconds = std::ceil(base::parse_duration(word.substr(key.size())));
      if (seconds > 0) return static_cast<Seconds>(std::min<double>(seconds, no_limit));
    } catch (const base::BadInput&) {
      return std::nullopt;
    }
  }
  return std::nullopt;
}

JobModel caught_up(JobModel model, const std::string& cluster, Seconds now, const base::Warn& warn) {
  const Seconds known_until = model.latest_end();
  try {
    const std::string text =
        read_accounting(cluster, std::max(known_until, now - longest_history), now, warn);
    std::vector<Job> jobs = parse_job_log(text, "sacct").jobs;
    std::erase_if(jobs, [&](const Job& job) { return job.end <= known_until; });
    if (model.jobs_learnt() == 0) return JobModel::train(jobs);
    for (const Job* job : by_end(jobs)) model.learn(*job);
  } catch (const base::Error& fault) {
    if (model.jobs_learnt() == 0) {
      warn(fmt::format("{}; the model starts empty and learns from jobs as they end, unless you give --model",
                       fault.what()));
    }
  }
  return model;
}

Adviser::Adviser(JobModel model, bool takes_users_predictions)
    : model_(std::move(model)),
      takes_users_predictions_(takes_users_predictions),
      learnt_until_(model_.latest_end()) {}

void Adviser::learn(const std::vector<QueuedJob>& queue) {
  std::vector<const QueuedJob*> fresh;
  std::set<std::pair<std::string, Seconds>> listed;
  for (const QueuedJob& queued : queue) {
    const Job& job = queued.job;
    if (job.ending == EndState::unknown || job.run <= 0) continue;
    listed.emplace(job.id, job.start);
    if (!learnt_.contains({job.id, job.start})) fresh.push_back(&queued);
  }
  learnt_ = std::move(listed);
  std::ranges::stable_sort(fresh, {}, [](const QueuedJob* queued) { return queued->job.end; });
  for (const QueuedJob* queued : fresh) {
    if (queued->job.end > learnt_until_) model_.learn(queued->job);
    if (const auto claimed = prediction_in(queued->comment)) {
      int& doubt = doubt_[queued->job.user];
      const bool overran = queued->job.run > gross_overrun * std::max(*claimed, minute);
      doubt = std::clamp(doubt + (overran ? 1 : -1), 0, most_doubt);
    }
  }
}

LimitAdvice Adviser::predict(const QueuedJob& queued) const {
  LimitAdvice advice{.queued = queued, .prediction = model_.predict(queued.job)};
  const auto claimed = takes_users_predictions_ ? prediction_in(queued.comment) : std::nullopt;
  const auto doubt = doubt_.find(queued.job.user);
  if (!claimed || (doubt != doubt_.end() && doubt->second >= doubt_that_disqualifies)) return advice;
  advice.prediction = JobPrediction::of(std::min(*claimed, queued.job.request));
  advice.from_user = true;
  return advice;
}

}  // namespace perfcast::scheduler
