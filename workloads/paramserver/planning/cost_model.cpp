#include "workloads/paramserver/planning/cost_model.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <queue>
#include <utility>

namespace perfcast::workloads::paramserver {
namespace {

// Several times the highest staleness that is planned, so that the start hardly counts.
constexpr WorkerClock replayed_clocks = 512;

// Daly's expected time for work between two checkpoints, beyond the work itself.
double expected_loss(double work, double restart, double mean_life) {
  return mean_life * std::exp(restart / mean_life) * std::expm1(work / mean_life) - work;
}

}  // namespace

CostModel::CostModel(PilotRun pilot, const Conditions& conditions)
    : pilot_(std::move(pilot)), conditions_(conditions) {
  // Whatever the replay cannot explain of the pilot's own clocks.
  const double explained = replay(pilot_.ranks, 0, pilot_.ranks, {}).clock.total();
  latency_seconds_ = std::max(0.0, pilot_.clock_seconds - explained);
}

// A rank pays for each peer and for each row. Its distinct rows grow as a power of its share of the batch
// (Heaps' law), which the pilot measured at two shares: a worker's, and all workers' together.
CostModel::Exchange CostModel::exchange_on(int ranks) const {
  const Traffic& traffic = pilot_.traffic;
  if (ranks == pilot_.ranks && ranks == 1) return {traffic.communication_seconds, 0};
  if (ranks == 1 || pilot_.ranks == 1) return {};
  const double measured = pilot_.ranks;
  const double others = (1 - 1.0 / ranks) / (1 - 1 / measured);
  double rows = 1;
  if (traffic.updated_rows > 0 && traffic.published_rows > 0) {
    const double distinct_in_all = traffic.published_rows * measured;
    const double power =
        std::clamp(std::log(distinct_in_all / traffic.updated_rows) / std::log(measured), 0.0, 1.0);
    rows = (traffic.updated_rows * std::pow(measured / ranks, power) +
            traffic.pushed_rows * std::pow(others, power)) /
           (traffic.updated_rows + traffic.pushed_rows);
  }
  const double row_seconds = traffic.communication_seconds - traffic.link_seconds;
  const double budget = conditions_.bytes_per_second;
  return {traffic.link_seconds * (ranks - 1) / (measured - 1) + row_seconds * rows,
          budget > 0 ? traffic.bytes * rows * others / budget : 0};
}

CostModel::Replay CostModel::replay(int ranks, WorkerClock staleness, int cores,
                                    const Straggler& straggler) const {
  const Exchange exchange = exchange_on(ranks);
  const double share = static_cast<double>(pilot_.ranks) / ranks;
  const double latency = ranks > 1 ? latency_seconds_ : 0;
  std::priority_queue<double, std::vector<double>, std::greater<>> core_free_at;
  for (int core = 0; core < cores && cores < ranks; ++core) core_free_at.push(0);
  std::vector<double> ended(ranks);
  std::vector<int> order(ranks);
  std::iota(order.begin(), order.end(), 0);
  std::vector<double> readable;  // when all may read each clock
  double link_free_at = 0;
  Replay result;
  for (WorkerClock clock = 0; clock < replayed_clocks; ++clock) {
    const double allowed = clock > staleness ? readable[clock - staleness - 1] : 0;
    if (cores < ranks) std::ranges::sort(order, {}, [&](int rank) { return ended[rank]; });
    for (const int rank : order) {
      const std::vector<double>& samples = pilot_.computation_seconds[rank % pilot_.ranks];
      const double computation = share * samples[(clock + rank / pilot_.ranks) % samples.size()];
      double start = std::max(ended[rank], allowed);
      if (cores < ranks) {
        start = std::max(start, core_free_at.top());
        core_free_at.pop();
        core_free_at.push(start + computation + exchange.seconds);
      }
      const auto known = std::ranges::upper_bound(readable, start) - readable.begin();
      result.mean_staleness += static_cast<double>(std::min(clock - known, max_heeded_staleness));
      const double delay = straggler.delay(rank, ranks, clock);
      ended[rank] = start + computation + exchange.seconds + delay;
      result.clock.computation += computation + delay;
    }
    // A tick that finds the link busy leaves with the next transfer, which takes all such ticks at once.
    const double ticked = std::ranges::max(ended);
    if (ticked > link_free_at - exchange.link_seconds)
      link_free_at = std::max(ticked, link_free_at) + exchange.link_seconds;
    readable.push_back(link_free_at + latency);
  }
  const double cells = static_cast<double>(ranks) * replayed_clocks;
  const double mean_end = std::accumulate(ended.begin(), ended.end(), 0.0) / ranks;
  result.mean_staleness /= cells;
  result.clock.computation /= cells;
  result.clock.communication = exchange.seconds;
  result.clock.waiting = std::max(0.0, mean_end / replayed_clocks - result.clock.total());
  if (staleness > 0) result.drain_seconds = readable.back() - mean_end;
  return result;
}

std::vector<Forecast> CostModel::forecast(int ranks, WorkerClock staleness,
                                          const std::vector<uint64_t>& intervals) const {
  const TrainingSchedule& schedule = conditions_.schedule;
  const Replay run = replay(ranks, staleness, conditions_.cores, schedule.straggler);
  // The curve credits shorter steps with less noise, but stale reads bring their own: they save no
  // iterations.
  const TrainingProgress end =
      std::ranges::max(pilot_.curve.follow(ranks, run.mean_staleness), pilot_.curve.follow(ranks, 0), {},
                       &TrainingProgress::iterations);
  const auto iterations = static_cast<double>(end.iterations - pilot_.start.iterations);
  const double clocks =
      iterations * static_cast<double>(pilot_.batches) / static_cast<double>(schedule.steps);
  const double data_speedup = static_cast<double>(std::min(ranks, conditions_.cores)) / pilot_.ranks;

  std::vector<Forecast> forecasts;
  for (const uint64_t interval : intervals) {
    const double saves = interval > 0 ? std::ceil(iterations / static_cast<double>(interval)) : 0;
    const double stretches = std::max(1.0, saves);
    // Ranks need as many clocks as the bound to drift fully apart.
    const double drain =
        run.drain_seconds * std::min(1.0, clocks / stretches / std::min(staleness + 1, replayed_clocks));
    Forecast forecast{{ranks, staleness, interval}, end.iterations, converged(schedule, end)};
    forecast.layers = {pilot_.serial_data_seconds + pilot_.parallel_data_seconds / data_speedup,
                       clocks * run.clock.computation, clocks * run.clock.communication,
                       clocks * run.clock.waiting + stretches * drain, saves * pilot_.checkpoint_seconds};
    if (conditions_.failure_seconds > 0) {
      const double work = (forecast.layers.total() - forecast.layers.data) / stretches;
      forecast.redone_seconds =
          stretches * expected_loss(work, forecast.layers.data, conditions_.failure_seconds / ranks);
    }
    forecasts.push_back(forecast);
  }
  return forecasts;
}

}  // namespace perfcast::workloads::paramserver
