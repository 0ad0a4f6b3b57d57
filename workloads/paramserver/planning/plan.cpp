#include "workloads/paramserver/planning/plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <thread>
#include <utility>

#include "base/error.h"
#include "workloads/distributed/mpi_ranks.h"
#include "workloads/program/output.h"

namespace perfcast::workloads::paramserver {
namespace {

// More ranks, or staler reads, must save this share of the time to be recommended.
constexpr double worthwhile_saving = 0.1;
constexpr size_t max_sampled_clocks = 512;

int cores_of_nodes() {
  const uint64_t cores =
      MpiRanks().on_node().rank == 0 ? std::max(1U, std::thread::hardware_concurrency()) : 0;
  return static_cast<int>(sum_over_ranks(cores));
}

std::vector<double> losses_of(const TrainingOutcome& outcome) {
  std::vector<double> losses(outcome.history.size());
  std::ranges::transform(outcome.history, losses.begin(), &Iteration::loss);
  return losses;
}

// Runs the pilot's iterations with the short steps that stale reads bring, then undoes them.
std::vector<double> try_caution(const TrainingJob& job, const TrainingSchedule& short_run) {
  std::vector<std::vector<double>> shards;
  for (ParameterTable& table : job.server.tables())
    shards.emplace_back(table.shard().begin(), table.shard().end());
  const Hooks hooks{.adjust = [](Stride& stride) { stride.caution *= probed_caution; }};
  const TrainingOutcome outcome = train(job.learner, job.server, short_run, job.progress, hooks);
  for (size_t i = 0; i < shards.size(); ++i) {
    std::ranges::copy(shards[i], job.server.tables()[i].shard().begin());
    job.server.tables()[i].spread();
  }
  return losses_of(outcome);
}

// The first iteration warms caches and buffers up, and is left out.
void measure_clocks(std::span<const ClockSample> samples, size_t clocks_per_iteration, PilotRun& pilot) {
  samples = samples.subspan(clocks_per_iteration - 1);
  const auto clocks = static_cast<double>(samples.size() - 1);
  const auto per_clock = [&](double first, double last) {
    return sum_over_ranks(last - first) / pilot.ranks / clocks;
  };
  pilot.clock_seconds = per_clock(samples.front().ended_at, samples.back().ended_at);
  for (const auto field : {&Traffic::communication_seconds, &Traffic::link_seconds, &Traffic::bytes,
                           &Traffic::updated_rows, &Traffic::published_rows, &Traffic::pushed_rows}) {
    pilot.traffic.*field = per_clock(samples.front().traffic.*field, samples.back().traffic.*field);
  }
  std::vector<double> own(std::min(max_sampled_clocks, samples.size() - 1));
  for (size_t i = 0; i < own.size(); ++i) {
    own[i] = samples[1 + i * (samples.size() - 1) / own.size()].computation_seconds;
  }
  const std::vector<double> all = gather_all(own);
  for (auto next = all.begin(); next != all.end(); next += own.size()) {
    pilot.computation_seconds.emplace_back(next, next + own.size());
  }
}

// Bulk-synchronous, so that latency shows and the losses do not depend on timing. The replay adds the
// straggler.
std::pair<PilotRun, TrainingProgress> run_pilot(const TrainingJob& job, const TrainingSchedule& schedule,
                                                uint64_t iterations) {
  const TrainingSchedule short_run{.max_iterations = job.progress.iterations + iterations,
                                   .tolerance = 0,
                                   .steps = schedule.steps,
                                   .rate = schedule.rate,
                                   .staleness = 0};
  const bool loss_matters = schedule.tolerance > 0 || schedule.target_loss > 0;
  std::vector<double> cautious_losses;
  if (loss_matters && schedule.rate == 0) cautious_losses = try_caution(job, short_run);

  std::vector<ClockSample> samples;
  const Hooks hooks{.save = job.save,
                    .sample = [&](const ClockSample& sample) { samples.push_back(sample); }};
  const TrainingOutcome outcome = train(job.learner, job.server, short_run, job.progress, hooks);
  PilotRun pilot{rank_count(),
                 job.learner.problem().batches,
                 job.progress,
                 job.serial_data_seconds,
                 job.parallel_data_seconds,
                 outcome.layers.checkpoint};
  measure_clocks(samples, pilot.batches / schedule.steps, pilot);
  pilot.curve =
      LossCurve({schedule, pilot.batches, pilot.ranks, job.progress, losses_of(outcome), cautious_losses});
  return {std::move(pilot), outcome.progress};
}

std::vector<Forecast> forecast_all(const CostModel& model, const TrainingSchedule& schedule, int max_ranks) {
  std::set<int> rank_counts{max_ranks, std::min(rank_count(), max_ranks)};
  for (int ranks = 1; ranks < max_ranks; ranks *= 2)
    rank_counts.insert({ranks, std::min(ranks + ranks / 2, max_ranks)});
  const std::set<WorkerClock> bounds{0, 1, 2, 4, 8, max_heeded_staleness, schedule.staleness};
  std::set<uint64_t> intervals{0};
  if (schedule.checkpoint_every > 0) intervals.insert({1, 3, 10, 30, 100, schedule.checkpoint_every});
  std::vector<Forecast> forecasts;
  for (const int ranks : rank_counts) {
    for (const WorkerClock bound : bounds) {
      const std::vector<Forecast> some = model.forecast(ranks, bound, {intervals.begin(), intervals.end()});
      forecasts.insert(forecasts.end(), some.begin(), some.end());
    }
  }
  return forecasts;
}

// The forecasts ascend by ranks and then by staleness, so the first that is nearly the fastest is the
// cheapest.
Forecast recommend(const std::vector<Forecast>& forecasts, const Conditions& conditions) {
  std::vector<Forecast> best;  // of each number of ranks and staleness
  const bool any_converges = std::ranges::any_of(forecasts, &Forecast::converges);
  for (const Forecast& forecast : forecasts) {
    const JobSetting& setting = forecast.setting;
    if (any_converges && !forecast.converges) continue;
    // Without failures no checkpoint pays, so the user's interval stands.
    if (conditions.failure_seconds == 0 && setting.checkpoint_every != conditions.schedule.checkpoint_every)
      continue;
    // Resuming needs the folder, and a run with a folder saves.
    if (conditions.schedule.checkpoint_every > 0 && setting.checkpoint_every == 0) continue;
    if (best.empty() || best.back().setting.ranks != setting.ranks ||
        best.back().setting.staleness != setting.staleness) {
      best.push_back(forecast);
    } else if (forecast.seconds() < best.back().seconds()) {
      best.back() = forecast;
    }
  }
  const double fastest = std::ranges::min(best, {}, &Forecast::seconds).seconds();
  return *std::ranges::find_if(best, [&](const Forecast& forecast) {
    return forecast.seconds() * (1 - worthwhile_saving) <= fastest;
  });
}

}  // namespace

TrainingPlan make_plan(const TrainingJob& job, const TrainingSchedule& schedule, const ServerPolicy& policy,
                       const PlanRequest& question) {
  if (converged(schedule, job.progress) ||
      job.progress.iterations + question.iterations > schedule.max_iterations) {
    throw base::BadInput(
        fmt::format("this run would end within the pilot's {} iterations", question.iterations),
        "run it without --plan, or raise --max-iterations");
  }
  const int cores = cores_of_nodes();
  int max_ranks = question.max_ranks > 0 ? question.max_ranks : cores;
  if (rank_count() == 1 && max_ranks > 1) {
    warn_once(
        "one rank cannot measure communication; plan under mpirun -np 2 or more to compare numbers of ranks");
    max_ranks = 1;
  }
  if (rank_count() > cores) warn_once("the pilot's ranks share cores, so its forecasts will be too long");
  auto [pilot, reached] = run_pilot(job, schedule, question.iterations);
  if (my_rank() != 0) return {reached};

  const Conditions conditions{schedule, policy.bytes_per_second,
                              question.cores > 0 ? question.cores : max_ranks, question.failure_seconds};
  TrainingPlan plan{reached, forecast_all(CostModel(std::move(pilot), conditions), schedule, max_ranks)};
  plan.recommended = recommend(plan.forecasts, conditions);
  return plan;
}

}  // namespace perfcast::workloads::paramserver
