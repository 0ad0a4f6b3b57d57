#include "workloads/paramserver/training.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"

namespace perfcast::workloads::paramserver {
namespace {

enum TallyField : size_t { summed_loss, read_staleness, waited_seconds, clock_seconds };

class TrainingLoop {
 public:
  TrainingLoop(SgdLearner& learner, ParameterServer& server, const TrainingSchedule& schedule,
               const TrainingProgress& start, const Hooks& hooks)
      : learner_(learner),
        server_(server),
        schedule_(schedule),
        hooks_(hooks),
        problem_(learner.problem()),
        clocks_(problem_.batches / schedule.steps),
        adaptation_(schedule.staleness),
        outcome_{start},
        mean_staleness_(std::min(bound(), max_heeded_staleness)) {
    server_.set_staleness(bound());
  }

  TrainingOutcome run();

 private:
  WorkerClock bound() const { return schedule_.adaptive ? adaptation_.staleness() : schedule_.staleness; }
  bool over() const { return converged(schedule_, outcome_.progress) || diverged(outcome_.progress); }
  void run_clock(uint64_t clock);
  void absorb_totals();
  void save();

  SgdLearner& learner_;
  ParameterServer& server_;
  const TrainingSchedule& schedule_;
  const Hooks& hooks_;
  const ProblemSize problem_;
  const uint64_t clocks_;  // in an iteration
  const int rank_ = my_rank();
  const int ranks_ = rank_count();
  Adaptation adaptation_;
  TrainingOutcome outcome_;
  double mean_staleness_;  // of the last whole iteration: one value for all ranks keeps their rows' weights
                           // equal

  TickTally sums_{};  // of the iteration that the slowest rank is in
  uint64_t summed_clocks_ = 0;
  double ticked_at_ = seconds_now();
  double waited_ = server_.traffic().waiting_seconds;
};

TrainingOutcome TrainingLoop::run() {
  const double start = seconds_now();
  const Traffic before = server_.traffic();
  bool stop = over();
  for (uint64_t iteration = outcome_.progress.iterations; iteration < schedule_.max_iterations; ++iteration) {
    if (stop) break;
    for (uint64_t clock = 0; clock < clocks_ && !over(); ++clock) run_clock(iteration * clocks_ + clock);
    const uint64_t done = iteration + 1;
    const bool due = schedule_.checkpoint_every > 0 && done % schedule_.checkpoint_every == 0;
    if (!over() && !due && done < schedule_.max_iterations) continue;
    // Ranks may come here for different reasons and at different clocks. Once settled, all know the same.
    server_.settle();
    absorb_totals();
    stop = over();
    save();
  }
  TimeByLayer& layers = outcome_.layers;
  layers.communication = server_.traffic().communication_seconds - before.communication_seconds;
  layers.waiting = server_.traffic().waiting_seconds - before.waiting_seconds;
  layers.computation = seconds_now() - start - layers.total();
  return outcome_;
}

void TrainingLoop::run_clock(uint64_t clock) {
  const WorkerClock staleness = server_.await_fresh();
  absorb_totals();
  if (over()) return;
  outcome_.max_staleness_seen = std::max(outcome_.max_staleness_seen, staleness);

  const double start = seconds_now();
  const double communicated = server_.traffic().communication_seconds;
  double loss = 0;
  for (uint64_t step = clock * schedule_.steps; step < (clock + 1) * schedule_.steps; ++step) {
    Stride stride = stride_at(schedule_, step, ranks_, mean_staleness_);
    if (hooks_.adjust) hooks_.adjust(stride);
    loss += learner_.step(server_, step % problem_.batches, stride);
    server_.serve_if_due();
  }
  const double computed = seconds_now() - start - (server_.traffic().communication_seconds - communicated);
  const double delay = schedule_.straggler.delay(rank_, ranks_, static_cast<WorkerClock>(clock));
  if (delay > 0) server_.pause(delay);

  const double now = seconds_now();
  const double waited = server_.traffic().waiting_seconds;
  server_.clock({loss, static_cast<double>(std::min(staleness, max_heeded_staleness)), waited - waited_,
                 now - ticked_at_});
  ticked_at_ = now;
  waited_ = waited;
  if (hooks_.sample) hooks_.sample({now, computed, server_.traffic()});
}

void TrainingLoop::absorb_totals() {
  while (const std::optional<TickTally> total = server_.take_total()) {
    if (over()) continue;  // of clocks that ranks ran before they heard
    for (size_t i = 0; i < sums_.size(); ++i) sums_[i] += (*total)[i];
    if (++summed_clocks_ < clocks_) continue;
    mean_staleness_ = sums_[read_staleness] / static_cast<double>(ranks_ * clocks_);
    const Iteration iteration{sums_[summed_loss] / static_cast<double>(problem_.rows),
                              sums_[clock_seconds] / ranks_, sums_[waited_seconds] / ranks_, bound()};
    outcome_.history.push_back(iteration);
    outcome_.progress.add(iteration.loss);
    adaptation_.observe(iteration);
    server_.set_staleness(bound());
    sums_ = {};
    summed_clocks_ = 0;
  }
}

void TrainingLoop::save() {
  if (diverged(outcome_.progress)) {
    throw base::Error(fmt::format("the loss diverged in iteration {}", outcome_.progress.iterations),
                      "lower --rate, --steps or --staleness");
  }
  if (!hooks_.save) return;
  const double start = seconds_now();
  hooks_.save(outcome_.progress);
  const double seconds = seconds_now() - start;
  outcome_.layers.checkpoint += seconds;
  ticked_at_ += seconds;
}

}  // namespace

TrainingOutcome train(SgdLearner& learner, ParameterServer& server, const TrainingSchedule& schedule,
                      const TrainingProgress& start, const Hooks& hooks) {
  return TrainingLoop(learner, server, schedule, start, hooks).run();
}

}  // namespace perfcast::workloads::paramserver
