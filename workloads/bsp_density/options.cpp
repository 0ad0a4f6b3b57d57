#include "workloads/bsp_density/options.h"

#include <thread>

#include "base/cores.h"
#include "base/error.h"
#include "workloads/program/flags.h"

namespace perfcast::workloads::bsp {
namespace {

void add_input_flags(ProgramFlags& flags, DensityOptions& options) {
  flags.text("--train", "CSV", options.train, "The points, one a row, with or without a header");
  flags.text("--test", "CSV", options.test, "Points at which to evaluate the density");
  flags.text("--columns", "A,B,...", options.columns, "Use only these, by name or by number from 1");
  flags.text("--out", "FILE", options.out, "Write the density at each test point as CSV");
  flags.number("--points", options.points, 1, max_points, "Make this many points, from a Gaussian mixture");
  flags.number("--dimensions", options.dimensions, 1, max_axes, "Its number of axes");
  flags.number("--components", options.components, 1, 1e4, "Its number of Gaussians");
  flags.number("--test-points", options.test_points, 1, 1e7, "Test points to make from it");
  for (const char* made : {"--points", "--dimensions", "--components", "--test-points"})
    flags.exclude(made, "--train");
  flags.exclude("--test-points", "--test");
  flags.need("--columns", "--train");
}

void add_sampling_flags(ProgramFlags& flags, Sampling& sampling) {
  flags.number("--particles", sampling.particles, 1, 1e5, "Partitions that grow side by side");
  flags.number("--resample-every", sampling.resample_every, 1, 1e9, "Levels between resamplings");
  flags.number("--patience", sampling.patience, 1, 1e6, "Stop after this many levels without gain");
  flags.number("--max-regions", sampling.max_regions, 1, 1e7, "Stop at this many regions");
  flags.number("--seed", sampling.seed, 0, 1e15, "The random seed, also of made points");
}

void check_combination(const DensityOptions& options, const ProgramFlags& flags) {
  if (options.train.empty() && options.points == 0) {
    throw base::BadInput("there are no points to learn from",
                         "read some with --train CSV, or make some with --points N");
  }
  if (!options.out.empty() && !options.train.empty() && options.test.empty())
    throw base::BadInput("--out needs points at which to evaluate the density", "give --test CSV");
  if (options.train == "-" && options.test == "-")
    throw base::BadInput("--train and --test cannot both be standard input", "name a file for one");
  for (const std::string name : {"--device-memory", "--host-share"}) {
    if (flags.given(name) && !options.hardware.cuda && options.hardware.devices == 0)
      throw base::BadInput(name + " needs devices", "give --device cuda, or --devices N for stand-ins");
  }
}

}  // namespace

std::optional<DensityOptions> parse_options(int argc, const char* const* argv, RankPlace on_node) {
  DensityOptions options;
  ProgramFlags flags("bsp-density", "Estimates a density by Bayesian Sequential Partitioning.",
                     "  bsp-density --train cells.csv --test others.csv --copula --out densities.csv\n"
                     "  bsp-density --points 1e6 --dimensions 10 --json\n"
                     "  mpirun -np 2 bsp-density --points 1e8 --device cuda --devices 2");
  add_input_flags(flags, options);
  flags.toggle("--copula", options.fitting.copula, "Estimate each axis alone, and then their dependence");
  std::string ties = "spread";
  flags.choice("--ties", ties, {"spread", "keep"}, "Read repeated values as rounded, or as exact");
  add_sampling_flags(flags, options.fitting.sampling);
  std::string device = "cpu";
  double device_mebibytes = 0;
  flags.choice("--device", device, {"cpu", "cuda"}, "Where the points are counted");
  flags.number("--devices", options.hardware.devices, 1, 1024,
               "GPUs for each rank (default: all of its own); with --device cpu, stand-ins for them");
  flags.number("--device-memory", device_mebibytes, 0.25, 1e9,
               "MiB that a rank may use on each device (default: what is free); the host counts the rest");
  flags.number("--host-share", options.hardware.host_share, 0, 1,
               "The least part of the points that the host counts");
  flags.number("--threads", options.threads, 1, 4096, "Threads for each rank (default: its cores)");
  flags.toggle("--json", options.json, "Print the result as JSON");
  if (!flags.parse(argc, argv)) return std::nullopt;

  options.fitting.tied = ties == "keep" && !options.train.empty();
  options.hardware.cuda = device == "cuda";
  if (device_mebibytes > 0) options.hardware.device_bytes = static_cast<size_t>(device_mebibytes * (1 << 20));
  const int share_of_node = static_cast<int>(std::thread::hardware_concurrency()) / on_node.count;
  if (options.threads == 0)
    options.threads = std::clamp(share_of_node, 1, static_cast<int>(base::allowed_cores().size()));
  check_combination(options, flags);
  return options;
}

}  // namespace perfcast::workloads::bsp
