// Checks the parameter server's promises on real MPI: mpirun -np 4 staleness_property SEED
// Every policy meets every bound, with random budgets, pauses and table sizes. Each worker raises counters of
// its own by one step in each clock, and checks everybody's at each read.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "base/json.h"
#include "workloads/paramserver/server/server.h"
#include "workloads/program/output.h"

namespace perfcast::workloads::paramserver {
namespace {

constexpr WorkerClock clocks = 10;
constexpr WorkerClock settling_clock = 6;
constexpr int pieces = 4;  // of a clock's step; exact in binary

struct Trial {
  std::string name;
  ServerPolicy policy;
  std::vector<TableShape> shapes;
};

void expect(bool holds, const Trial& trial, const std::string& what) {
  if (!holds) throw std::logic_error(trial.name + ": " + what);
}

int writer_of(Index row) { return static_cast<int>(row % rank_count()); }
// Sizes differ, so that priorities starve some rows between ticks.
double step_of(Index row, size_t column) { return std::ldexp(1.0 + column, static_cast<int>(row % 7) * 3); }

// A worker uses the rows that it writes and some of the others, so some rows are private.
TableShape random_shape(SeededRandom& common, SeededRandom& own) {
  const auto rows = static_cast<Index>(1 + common.below(40));
  TableShape shape{"counters", IndexPartition::even(rows), 1 + common.below(3)};
  for (Index row = 0; row < rows; ++row) {
    if (writer_of(row) == my_rank() || own.uniform() < 0.5) shape.used.push_back(row);
  }
  return shape;
}

// `own` is how many steps this worker has added. The others' counters must be from `least` to `most` steps.
void check_reads(ParameterServer& server, const Trial& trial, double own, double least, double most) {
  for (size_t table = 0; table < trial.shapes.size(); ++table) {
    const TableShape& shape = trial.shapes[table];
    for (Index slot = 0; slot < shape.used.size(); ++slot) {
      const Index row = shape.used[slot];
      for (size_t column = 0; column < shape.width; ++column) {
        const double seen = server.get(table, slot)[column] / step_of(row, column);
        const bool right = writer_of(row) == my_rank() ? seen == own : least <= seen && seen <= most;
        if (!right) expect(false, trial, fmt::format("after {} steps, row {} shows {}", own, row, seen));
      }
    }
  }
}

void add_piece(ParameterServer& server, const Trial& trial) {
  for (size_t table = 0; table < trial.shapes.size(); ++table) {
    const TableShape& shape = trial.shapes[table];
    for (Index slot = 0; slot < shape.used.size(); ++slot) {
      if (writer_of(shape.used[slot]) != my_rank()) continue;
      std::vector<double> delta(shape.width);
      for (size_t column = 0; column < shape.width; ++column)
        delta[column] = step_of(shape.used[slot], column) / pieces;
      server.add(table, slot, delta);
    }
  }
}

// Gives the highest staleness of this worker's reads.
WorkerClock run_trial(const Trial& trial, SeededRandom& own) {
  const ServerPolicy& policy = trial.policy;
  const double start = seconds_now();
  ParameterServer server(trial.shapes, policy, own.bits());
  const double longest_pause = own.uniform() < 0.4 ? 1e-3 : 1e-4;
  WorkerClock highest = 0;
  for (WorkerClock clock = 0; clock < clocks; ++clock) {
    if (clock == settling_clock) server.settle();
    const WorkerClock staleness = server.await_fresh();
    expect(staleness >= 0 && staleness <= policy.staleness, trial, "a read is staler than the bound");
    highest = std::max(highest, staleness);
    // Under bulk synchrony only a time-shared broadcast shows what others did in this clock.
    const WorkerClock most =
        policy.staleness == 0 && !policy.time_shared ? clock : clock + policy.staleness + 1;
    for (int piece = 0; piece < pieces; ++piece) {
      check_reads(server, trial, clock + static_cast<double>(piece) / pieces, clock - staleness, most);
      add_piece(server, trial);
      server.pause(longest_pause * own.uniform());
    }
    server.clock({static_cast<double>(clock)});
  }
  server.settle();
  check_reads(server, trial, clocks, clocks, clocks);
  for (ParameterTable& table : server.tables()) {
    for (size_t i = 0; i < table.shard().size(); ++i) {
      const double step = step_of(table.first_row() + i / table.width(), i % table.width());
      expect(table.shard()[i] == clocks * step, trial, "a settled shard lacks an add");
    }
  }
  for (WorkerClock clock = 0; clock < clocks; ++clock) {
    expect(server.take_total() == TickTally{static_cast<double>(clock * rank_count())}, trial,
           "a total is wrong");
  }
  expect(policy.bytes_per_second == 0 ||
             server.traffic().bytes <= policy.bytes_per_second * (seconds_now() - start),
         trial, "the budget is overspent");
  return highest;
}

void run(uint64_t seed) {
  SeededRandom common(seed, rank_count());
  SeededRandom own(seed, my_rank());
  std::vector<ServerPolicy> policies{{}};
  for (const Priority priority :
       {Priority::round_robin, Priority::random, Priority::absolute, Priority::relative}) {
    for (const int early : {1, 2, 3})
      policies.push_back({0, 0, (early & 1) != 0, (early & 2) != 0, priority});
  }
  uint64_t trials = 0;
  uint64_t reached_bound = 0;
  for (ServerPolicy policy : policies) {
    for (const WorkerClock staleness :
         {WorkerClock{0}, static_cast<WorkerClock>(1 + common.below(3)), unbounded}) {
      policy.staleness = staleness;
      policy.bytes_per_second = common.uniform() < 0.25 ? 0 : 5e5 + 2e6 * common.uniform();
      const Trial trial{fmt::format("seed {}, trial {}", seed, trials++),
                        policy,
                        {random_shape(common, own), random_shape(common, own)}};
      const WorkerClock highest = run_trial(trial, own);
      reached_bound += staleness > 0 && highest == staleness;
    }
  }
  print_once(base::json_line({{"trials", trials}, {"reached_bound", sum_over_ranks(reached_bound)}}) + "\n");
}

}  // namespace
}  // namespace perfcast::workloads::paramserver

int main(int argc, char** argv) {
  namespace workloads = perfcast::workloads;
  return workloads::run_job([&] { workloads::paramserver::run(argc > 1 ? std::stoull(argv[1]) : 1); });
}
