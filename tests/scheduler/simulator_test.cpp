#include "scheduler/simulator/backfill.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <algorithm>
#include <random>
#include <set>

#include "scheduler/simulator/waits.h"
#include "scheduler/soft_limit.h"

namespace perfcast::scheduler {
namespace {

using testing::ElementsAre;

// The rules of docs/scheduling.md, with plain lists that are searched and sorted anew at every step.
class ReferenceSimulator {
 public:
  ReferenceSimulator(const Workload& workload, Policy policy, Predictor predictor)
      : jobs_(workload.log.jobs), policy_(policy), estimator_(predictor), free_(workload.capacity) {}

  std::vector<Seconds> run() {
    std::set<Seconds> feeds;
    for (const Job& job : jobs_) {
      moments_.insert(job.submit);
      if (is_slurm()) feeds.insert((job.submit / feed_cycle + 1) * feed_cycle);
    }
    moments_.insert(feeds.begin(), feeds.end());
    for (const Seconds moment : moments_) {
      now_ = moment;
      if (feeds.contains(now_)) schedule();
      for (Job& job : jobs_) {
        if (job.submit != now_) continue;
        waiting_.push_back({&job, estimator_.predict(job)});
        schedule();
      }
      for (size_t i = 0; i < running_.size();) {
        if (running_[i].job->end != now_) {
          ++i;
          continue;
        }
        free_ += running_[i].job->procs;
        estimator_.learn(*running_[i].job);
        running_.erase(running_.begin() + i);
        schedule();
      }
    }
    std::vector<Seconds> starts(jobs_.size());
    std::ranges::transform(jobs_, starts.begin(), &Job::start);
    return starts;
  }

 private:
  struct Entry {
    Job* job;
    JobPrediction prediction;
    Seconds length = 0;  // as it was planned at its start
  };

  bool is_slurm() const { return policy_ == Policy::slurm || policy_ == Policy::slurm_soft_ends; }

  Seconds length_of(const Entry& entry, Seconds oldest_submit) const {
    const Seconds request = entry.job->request;
    if (policy_ == Policy::easy_ranked && now_ - oldest_submit > ranked_patience) return request;
    if (!is_slurm()) return entry.prediction.seconds;
    const Seconds feed = now_ - now_ % feed_cycle;
    if (entry.job->submit >= feed) return request;
    return soft_limit(entry.prediction.planned, request, feed - oldest_submit).value_or(request);
  }

  Seconds expected_end(const Entry& entry) const {
    const Seconds limit = entry.job->start + entry.job->request;
    const Seconds planned = entry.job->start + entry.length;
    if (policy_ == Policy::easy_ranked || policy_ == Policy::slurm) return limit;
    if (planned > now_ || planned == entry.job->end) return planned;
    return policy_ == Policy::slurm_soft_ends ? now_ + (limit - now_) / 2 : limit;
  }

  // A job that ends in this second, as expected, is as good as gone.
  int64_t available() const {
    int64_t procs = free_;
    for (const Entry& entry : running_) {
      const bool at_limit = entry.job->run == entry.job->request;
      const bool as_planned = entry.job->run == entry.length && expected_end(entry) == now_;
      if (entry.job->end == now_ && (at_limit || as_planned)) procs += entry.job->procs;
    }
    return procs;
  }

  std::vector<Entry> in_order() const {
    std::vector<Entry> order = waiting_;
    std::ranges::stable_sort(order, {}, [&](const Entry& entry) {
      const JobPrediction& predicted = entry.prediction;
      if (policy_ == Policy::easy_ranked) return entry.job->procs * predicted.mean * predicted.harmonic_mean;
      return policy_ == Policy::easy_sjbf ? static_cast<double>(predicted.seconds) : 0.0;
    });
    return order;
  }

  void start(Entry entry, Seconds oldest_submit) {
    entry.length = length_of(entry, oldest_submit);
    entry.job->start = now_;
    entry.job->end = now_ + entry.job->run;
    free_ -= entry.job->procs;
    moments_.insert(entry.job->end);
    running_.push_back(entry);
    std::erase_if(waiting_, [&](const Entry& other) { return other.job == entry.job; });
  }

  void schedule() {
    while (!waiting_.empty()) {
      const Seconds oldest_submit = waiting_.front().job->submit;
      const bool by_rank = policy_ == Policy::easy_ranked && now_ - oldest_submit <= ranked_patience;
      const Entry head = by_rank ? in_order().front() : waiting_.front();
      if (head.job->procs > available())
        return policy_ == Policy::fcfs ? void() : backfill(*head.job, oldest_submit);
      start(head, oldest_submit);
    }
  }

  void backfill(const Job& head, Seconds oldest_submit) {
    Seconds shadow = INT64_MAX;
    int64_t extra = 0;
    for (const Entry& candidate : running_) {
      int64_t free_then = free_;
      for (const Entry& entry : running_) {
        if (expected_end(entry) <= expected_end(candidate)) free_then += entry.job->procs;
      }
      if (free_then < head.procs || expected_end(candidate) > shadow) continue;
      shadow = expected_end(candidate);
      extra = free_then - head.procs;
    }
    for (const Entry& entry : in_order()) {
      const bool in_time = now_ + length_of(entry, oldest_submit) <= shadow;
      if (entry.job->procs > available() || (!in_time && entry.job->procs > extra)) continue;
      if (!in_time) extra -= entry.job->procs;
      start(entry, oldest_submit);
    }
  }

  std::vector<Job> jobs_;
  Policy policy_;
  OnlineEstimator estimator_;
  int64_t free_;
  std::set<Seconds> moments_;
  std::vector<Entry> waiting_;  // by arrival
  std::vector<Entry> running_;  // by start
  Seconds now_ = 0;
};

// Times are a few units each, so that many events fall in one second.
Workload random_workload(uint64_t seed, size_t count, Seconds unit) {
  std::mt19937_64 random(seed);
  const auto up_to = [&](int64_t most) { return static_cast<int64_t>(1 + random() % most); };
  Workload workload = {.capacity = up_to(12)};
  for (Seconds submit = 0; workload.log.jobs.size() < count; submit += (up_to(3) - 1) * unit) {
    const Seconds request = up_to(20);
    workload.log.jobs.push_back({.user = std::to_string(up_to(3)),
                                 .submit = submit,
                                 .request = request * unit,
                                 .procs = up_to(workload.capacity),
                                 .run = up_to(request) * unit});
  }
  return workload;
}

int64_t peak_use(const Workload& workload, const std::vector<Seconds>& starts) {
  int64_t peak = 0;
  for (const Seconds moment : starts) {
    int64_t use = 0;
    for (size_t i = 0; i < starts.size(); ++i) {
      const Job& job = workload.log.jobs[i];
      if (starts[i] <= moment && moment < starts[i] + job.run) use += job.procs;
    }
    peak = std::max(peak, use);
  }
  return peak;
}

TEST(Simulator, ItAgreesWithThePlainOneAndNeverOverfillsTheMachine) {
  EXPECT_TRUE(rc::check([](uint64_t seed) {
    const Seconds unit = std::array<Seconds, 3>{1, 50, 2 * hour}[seed % 3];
    const Workload workload = random_workload(seed, 40, unit);
    const auto predictor = static_cast<Predictor>(seed / 3 % predictor_names.size());
    for (size_t number = 0; number < policy_names.size(); ++number) {
      const auto policy = static_cast<Policy>(number);
      const std::vector<Seconds> starts = simulate_starts(workload, policy, predictor);
      RC_ASSERT(starts == ReferenceSimulator(workload, policy, predictor).run());
      RC_ASSERT(peak_use(workload, starts) <= workload.capacity);
    }
  }));
}

TEST(Simulator, ItAgreesWithThePlainOneOnAQueueOfHundreds) {
  const Workload workload = random_workload(3, 400, 100);
  for (const Policy policy : {Policy::easy, Policy::easy_sjbf, Policy::easy_ranked}) {
    EXPECT_EQ(simulate_starts(workload, policy, Predictor::last2),
              ReferenceSimulator(workload, policy, Predictor::last2).run());
  }
}

Job job_of(Seconds submit, int64_t procs, Seconds run, Seconds request) {
  return {.submit = submit, .request = request, .procs = procs, .run = run};
}

TEST(Simulator, EachPolicyFillsAHoleInItsOwnWay) {
  // One processor is free until the wide job's turn at 1000.
  const Workload workload = {
      .log = {.jobs = {job_of(0, 3, 1000, 1000), job_of(0, 1, 10, 10), job_of(1, 4, 100, 100),
                       job_of(2, 1, 900, 950), job_of(3, 1, 50, 2000)}},
      .capacity = 4};
  EXPECT_THAT(simulate_starts(workload, Policy::fcfs, Predictor::request),
              ElementsAre(0, 0, 1000, 1100, 1100));
  EXPECT_THAT(simulate_starts(workload, Policy::easy, Predictor::request), ElementsAre(0, 0, 1000, 10, 1100));
  EXPECT_THAT(simulate_starts(workload, Policy::easy_sjbf, Predictor::oracle),
              ElementsAre(0, 0, 1000, 60, 10));
  EXPECT_THAT(simulate_starts(workload, Policy::slurm, Predictor::oracle), ElementsAre(0, 0, 1000, 10, 910));

  const Waits waits = simulate(workload, plain_easy).waits;
  EXPECT_DOUBLE_EQ(waits.mean_wait, (999 + 8 + 1097) / 5.0);
  EXPECT_DOUBLE_EQ(waits.bounded_slowdown, (1 + 1 + 10.99 + 908 / 900.0 + 22.94) / 5);
  EXPECT_EQ(waits.p99_wait, 1097);
  EXPECT_DOUBLE_EQ(waits.utilization, (3000 + 10 + 400 + 900 + 50) / (4 * 1150.0));
}

TEST(Simulator, AStreamOfSmallJobsDoesNotStarveAWideOneUnderTheRankedPolicy) {
  Workload workload = {.log = {.jobs = {job_of(0, 1, 2 * hour, 2 * hour), job_of(1, 2, day, day)}},
                       .capacity = 2};
  for (Seconds submit = hour; submit < 5 * day; submit += hour) {
    workload.log.jobs.push_back(job_of(submit, 1, 2 * hour, 2 * hour));
  }
  EXPECT_THAT(simulate_starts(workload, Policy::easy_ranked, Predictor::oracle)[1],
              testing::AllOf(testing::Gt(hour * 12), testing::Le(ranked_patience + 2 * hour)));
}

TEST(SoftLimit, ItIsWholeMinutesAndOnlyWhereAFullOverrunIsBearable) {
  EXPECT_EQ(soft_limit(61, hour, 0), 120);
  EXPECT_EQ(soft_limit(hour - 1, hour, 0), std::nullopt);
  EXPECT_EQ(soft_limit(hour, 2 * hour, soft_limit_patience - hour), hour);
  EXPECT_EQ(soft_limit(hour, 2 * hour, soft_limit_patience - hour + 1), std::nullopt);
  EXPECT_EQ(soft_limit(hour, no_limit, 0), std::nullopt);
}

}  // namespace
}  // namespace perfcast::scheduler
