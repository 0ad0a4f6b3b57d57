// The bsp-density program: gets points, fits a density to them, and evaluates it at the test points.
#include <fmt/core.h>

#include <chrono>
#include <numeric>

#include "workloads/bsp_density/mixture.h"
#include "workloads/bsp_density/point_file.h"
#include "workloads/bsp_density/report.h"
#include "workloads/bsp_density/ties.h"
#include "workloads/distributed/exchange.h"
#include "workloads/distributed/mpi_ranks.h"
#include "workloads/program/output.h"

namespace perfcast::workloads::bsp {
namespace {

constexpr uint64_t test_rows_per_run = 1024;

struct PointSets {
  PointSet train;                        // this rank's
  PointSet test;                         // on rank 0
  std::optional<GaussianMixture> truth;  // of the test points
  uint64_t ties_spread = 0;
};

// Collective. A rank holds its points as doubles, and as whole tiles.
void require_room(uint64_t points, size_t axes, const Ranks& ranks) {
  const uint64_t rows = even_share(points, ranks.in_job()).size() + tile_points;
  const size_t row_bytes = axes * (sizeof(double) + max_depth / 8);
  require_memory(static_cast<double>(rows * row_bytes), "use more nodes, or fewer points");
}

// Collective: rank 0 gives each rank its share.
void deal_points(PointSet& points, const Ranks& ranks) {
  const RankPlace place = ranks.in_job();
  std::array<uint64_t, 2> shape{points.size(), points.axes};
  ranks.sum(std::span(shape));
  points.axes = shape[1];
  require_room(shape[0], points.axes, ranks);
  if (place.count == 1) return;
  ByRank<double> shares(place.count);
  for (int rank = 0; place.rank == 0 && rank < place.count; ++rank) {
    const ItemRange rows = even_share(shape[0], {rank, place.count});
    const double* values = points.values.data();
    shares[rank].assign(values + rows.first * points.axes, values + rows.end * points.axes);
  }
  points.values = std::vector<double>();
  points.values = std::move(workloads::exchange(std::move(shares)).front());
}

PointSets read_input(const DensityOptions& options, Team& team, const Ranks& ranks) {
  PointSets input;
  on_rank_0([&] {
    PointFile training = read_points(options.train, options.columns, warn_once);
    if (!options.test.empty()) input.test = read_points_like(options.test, training, warn_once).points;
    input.train = std::move(training.points);
    if (!options.fitting.tied)
      input.ties_spread = spread_ties(input.train, options.fitting.sampling.seed, team);
  });
  deal_points(input.train, ranks);
  return input;
}

PointSets make_input(const DensityOptions& options, Team& team, const Ranks& ranks) {
  require_room(options.points, options.dimensions, ranks);
  const GaussianMixture mixture(options.dimensions, options.components, options.fitting.sampling.seed);
  PointSets input;
  on_rank_0([&] {
    if (options.test.empty()) {
      input.test = mixture.draw({max_points, max_points + options.test_points}, team);
      input.truth = mixture;
      return;
    }
    PointFile made{"the made points", std::vector<std::string>(options.dimensions)};
    for (size_t axis = 0; axis < options.dimensions; ++axis) made.used.push_back(axis);
    input.test = read_points_like(options.test, made, warn_once).points;
  });
  input.train = mixture.draw(even_share(options.points, ranks.in_job()), team);
  return input;
}

DensityResult fit(const DensityOptions& options, const PointSets& input, RegionCounter& counter) {
  const auto start = std::chrono::steady_clock::now();
  DensityResult outcome{fit_density(input.train, options.fitting, counter), input.ties_spread,
                        input.test.size()};
  outcome.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  outcome.effort = counter.effort();
  outcome.effort.host_tiles = sum_over_ranks(outcome.effort.host_tiles);
  outcome.effort.device_tiles = sum_over_ranks(outcome.effort.device_tiles);
  outcome.devices = sum_over_ranks(uint64_t{counter.devices()});

  const std::vector<uint64_t> found = gather_all(std::vector{outcome.density.fingerprint});
  if (std::ranges::adjacent_find(found, std::not_equal_to()) != found.end())
    throw base::Error("the ranks drew different partitions", "run one build, on nodes of one kind");
  if (outcome.density.joint.size() == options.fitting.sampling.max_regions)
    warn_once("the partition was still improving at --max-regions; raise it for a better fit");
  return outcome;
}

Likelihoods evaluate(const Density& density, const PointSets& input, Team& team, OutputFile* out) {
  std::vector<double> logs(input.test.size());
  const auto mean_of = [&](const auto& log_at) {
    team.deal(logs.size(), test_rows_per_run, [&](ItemRange rows, int) {
      for (uint64_t row = rows.first; row < rows.end; ++row) logs[row] = log_at(input.test[row]);
    });
    return std::accumulate(logs.begin(), logs.end(), 0.0) / static_cast<double>(logs.size());
  };
  Likelihoods means{mean_of([&](auto point) { return density.log_at(point); })};
  if (out) write_densities(*out, logs);
  if (!density.marginals.empty())
    means.marginals = mean_of([&](auto point) { return density.log_independent_at(point); });
  if (input.truth) means.truth = mean_of([&](auto point) { return input.truth->log_density(point); });
  return means;
}

void run(const DensityOptions& options, const Ranks& ranks) {
  Team team(options.threads);
  RegionCounter counter(options.hardware, team, ranks);
  const auto out = open_on_rank_0(options.out, {options.train, options.test});
  const PointSets input =
      options.train.empty() ? make_input(options, team, ranks) : read_input(options, team, ranks);
  DensityResult outcome = fit(options, input, counter);
  ranks.together([&] {
    if (outcome.test_points > 0) outcome.likelihoods = evaluate(outcome.density, input, team, out.get());
  });
  print_once(options.json ? as_json(options, outcome) : as_text(outcome));
}

}  // namespace
}  // namespace perfcast::workloads::bsp

int main(int argc, char** argv) {
  namespace workloads = perfcast::workloads;
  const auto work = [&] {
    const workloads::MpiRanks ranks;
    if (const auto options = workloads::bsp::parse_options(argc, argv, ranks.on_node()))
      workloads::bsp::run(*options, ranks);
  };
  return workloads::run_job(work, MPI_THREAD_FUNNELED);
}
