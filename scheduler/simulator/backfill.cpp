#include "scheduler/simulator/backfill.h"

#include <algorithm>
#include <limits>
#include <map>
#include <optional>
#include <queue>
#include <tuple>

#include "scheduler/simulator/waiting_queue.h"
#include "scheduler/soft_limit.h"

namespace perfcast::scheduler {
namespace {

constexpr Seconds never = std::numeric_limits<Seconds>::max();

// When the head of the queue is expected to fit, and what it will leave free then.
struct Reservation {
  Seconds shadow = 0;
  int64_t extra = 0;
};

// When the running jobs are expected to give their processors back.
class Releases {
 public:
  void add(Seconds moment, bool overdue, int64_t size) {
    auto& sizes = overdue ? overdue_ : planned_;
    const int64_t total = sizes[moment] += size;
    if (total == 0) sizes.erase(moment);
  }

  // Of the jobs that were expected to end now, and do, later in this second.
  int64_t due(Seconds now) const {
    const auto first = [&](const auto& sizes) {
      return sizes.empty() || sizes.begin()->first > now ? 0 : sizes.begin()->second;
    };
    return first(planned_) + first(overdue_);
  }

  Reservation reserve(int64_t size, int64_t free, Seconds now) const {
    auto planned = planned_.begin();
    auto overdue = overdue_.begin();
    for (Seconds shadow = now;;) {
      const Seconds next_planned = planned == planned_.end() ? never : planned->first;
      const Seconds next_overdue = overdue == overdue_.end() ? never : now + (overdue->first - now) / 2;
      const Seconds next = std::min(next_planned, next_overdue);
      if (free >= size && next > shadow) return {shadow, free - size};
      shadow = next;
      free += (next == next_planned ? planned++ : overdue++)->second;
    }
  }

 private:
  std::map<Seconds, int64_t> planned_;
  // By their limits. Slurm expects a job that is past its soft limit to use half of the time it has left.
  std::map<Seconds, int64_t> overdue_;
};

class Simulation {
 public:
  Simulation(const Workload& workload, Policy policy, Predictor predictor)
      : workload_(workload),
        jobs_(workload.log.jobs),
        policy_(policy),
        estimator_(predictor),
        free_(workload.capacity),
        states_(jobs_.size()),
        starts_(jobs_.size(), never) {}

  std::vector<Seconds> run() {
    while (submitted_ < jobs_.size() || !ends_.empty()) {
      const Seconds next_submit = submitted_ < jobs_.size() ? jobs_[submitted_].submit : never;
      now_ = std::min({next_submit, ends_.empty() ? never : std::get<0>(ends_.top()), next_feed_});
      for (; !expiries_.empty() && std::get<0>(expiries_.top()) <= now_; expiries_.pop()) {
        expire(std::get<2>(expiries_.top()));
      }
      if (now_ == next_feed_) {
        next_feed_ = never;
      } else if (now_ == next_submit) {
        submit(submitted_++);
      } else {
        end(std::get<2>(ends_.top()));
        ends_.pop();
      }
      schedule();
    }
    return std::move(starts_);
  }

 private:
  struct State {
    Waiting waiting;
    Seconds release = 0;  // where `releases_` has it
    bool overdue = false;
  };
  // By moment, then by order of start; the last is the job.
  using Event = std::tuple<Seconds, size_t, size_t>;
  using Events = std::priority_queue<Event, std::vector<Event>, std::greater<>>;

  bool is_slurm() const { return policy_ == Policy::slurm || policy_ == Policy::slurm_soft_ends; }

  int64_t available() const { return free_ + releases_.due(now_); }

  bool patience_is_over() const {
    return policy_ == Policy::easy_ranked && now_ - jobs_[oldest_].submit > ranked_patience;
  }

  void submit(size_t job) {
    const JobPrediction prediction = estimator_.predict(jobs_[job]);
    Waiting& waiting = states_[job].waiting;
    waiting = {.job = job,
               .size = workload_.size_of(jobs_[job]),
               .length = is_slurm() ? prediction.planned : prediction.seconds};
    if (policy_ == Policy::easy_sjbf) waiting.rank = static_cast<double>(prediction.seconds);
    // Smith's rule: what a job takes of the machine, over what a second of waiting adds to its slowdown.
    if (policy_ == Policy::easy_ranked) {
      waiting.rank = static_cast<double>(waiting.size) * prediction.mean * prediction.harmonic_mean;
    }
    queue_.insert(waiting);
    if (is_slurm()) next_feed_ = (now_ / feed_cycle + 1) * feed_cycle;
  }

  // How long a waiting job is planned to run, were it to start now.
  Seconds length_of(const Waiting& waiting) const {
    const Job& job = jobs_[waiting.job];
    if (!is_slurm()) return patience_is_over() ? job.request : waiting.length;
    const Seconds last_feed = now_ / feed_cycle * feed_cycle;
    if (job.submit >= last_feed) return job.request;
    return soft_limit(waiting.length, job.request, last_feed - jobs_[oldest_].submit).value_or(job.request);
  }

  void start(const Waiting& waiting) {
    const Job& job = jobs_[waiting.job];
    const bool by_request = policy_ == Policy::easy_ranked || policy_ == Policy::slurm;
    const Seconds length = by_request ? job.request : length_of(waiting);
    starts_[waiting.job] = now_;
    free_ -= waiting.size;
    releases_.add(states_[waiting.job].release = now_ + length, false, waiting.size);
    if (length < job.run) expiries_.emplace(now_ + length, started_, waiting.job);
    ends_.emplace(now_ + job.run, started_++, waiting.job);
  }

  void expire(size_t job) {
    State& state = states_[job];
    releases_.add(state.release, false, -state.waiting.size);
    state.release = starts_[job] + jobs_[job].request;
    state.overdue = policy_ == Policy::slurm_soft_ends;
    releases_.add(state.release, state.overdue, state.waiting.size);
  }

  void end(size_t job) {
    const State& state = states_[job];
    releases_.add(state.release, state.overdue, -state.waiting.size);
    free_ += state.waiting.size;
    Job ended = jobs_[job];
    ended.start = starts_[job];
    ended.end = now_;
    estimator_.learn(ended);
  }

  void schedule() {
    while (!queue_.empty()) {
      while (starts_[oldest_] != never) ++oldest_;
      const bool by_rank = policy_ == Policy::easy_ranked && !patience_is_over();
      const Waiting head = by_rank ? queue_.front() : states_[oldest_].waiting;
      if (head.size > available()) return backfill(head);
      queue_.erase(head);
      start(head);
    }
  }

  void backfill(const Waiting& head) {
    if (policy_ == Policy::fcfs) return;
    std::optional<Reservation> reservation;  // worked out only if some job fits
    const auto fits = [&](int64_t size, Seconds length) {
      if (size > available()) return false;
      if (!reservation) reservation = releases_.reserve(head.size, free_, now_);
      return now_ + length <= reservation->shadow || size <= reservation->extra;
    };
    queue_.offer(fits, [&](const Waiting& waiting) {
      const Seconds length = length_of(waiting);
      if (!fits(waiting.size, length)) return false;
      if (now_ + length > reservation->shadow) reservation->extra -= waiting.size;
      start(waiting);
      return true;
    });
  }

  const Workload& workload_;
  const std::vector<Job>& jobs_;
  Policy policy_;
  OnlineEstimator estimator_;
  int64_t free_;  // below 0 for a moment where a job has started on processors that are due
  std::vector<State> states_;
  std::vector<Seconds> starts_;
  WaitingQueue queue_;
  Releases releases_;
  Events ends_;
  Events expiries_;
  Seconds now_ = 0;
  Seconds next_feed_ = never;
  size_t submitted_ = 0;
  size_t started_ = 0;
  size_t oldest_ = 0;  // of the waiting jobs, as of the start of this pass
};

}  // namespace

std::vector<Seconds> simulate_starts(const Workload& workload, Policy policy, Predictor predictor) {
  return Simulation(workload, policy, predictor).run();
}

}  // namespace perfcast::scheduler
