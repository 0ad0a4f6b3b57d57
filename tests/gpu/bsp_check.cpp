// bsp-density on GPUs: the CPU's partition in every mode, and what the GPUs gain.
#include <string>

#include "base/cores.h"
#include "tests/gpu/check.h"
#include "workloads/bsp_density/density.h"
#include "workloads/bsp_density/mixture.h"

namespace perfcast::gpu_check {
namespace {

namespace bsp = workloads::bsp;

// As many as in the published figure for Distributed Execution Mode.
constexpr int most_devices = 4;

struct Fit {
  uint64_t fingerprint = 0;
  double seconds = 0;
  bsp::Effort effort;
};

Fit fit_on(const bsp::CountingHardware& hardware, int threads, const bsp::PointSet& points,
           const bsp::Fitting& fitting) {
  bsp::Team team(threads);
  const workloads::Ranks one_rank;
  bsp::RegionCounter counter(hardware, team, one_rank);
  Fit fit;
  fit.seconds = seconds_of([&] { fit.fingerprint = bsp::fit_density(points, fitting, counter).fingerprint; });
  fit.effort = counter.effort();
  return fit;
}

bsp::PointSet made_points(uint64_t count, size_t axes) {
  bsp::Team team(static_cast<int>(base::allowed_cores().size()));
  return bsp::GaussianMixture(axes, 4, 1).draw({0, count}, team);
}

int device_count(const Check& check) {
  return check.pretend() ? most_devices : std::min<int>(most_devices, workloads::visible_gpus().size());
}

// The budget of a device that holds this part of the points.
size_t budget_for(const bsp::PointSet& points, double part) {
  const auto tiles = static_cast<size_t>(part * static_cast<double>(points.size()) / bsp::tile_points);
  return bsp::max_batch_bytes + tiles * bsp::planes_per_tile(points.axes) * sizeof(bsp::Plane);
}

void compare_modes(Check& check, const std::string& name, const bsp::PointSet& points,
                   const bsp::Fitting& fitting) {
  const bool cuda = !check.pretend();
  const uint64_t wanted = fit_on({}, 1, points, fitting).fingerprint;
  const auto expect_same = [&](const std::string& mode, const bsp::CountingHardware& hardware, bool shared) {
    const Fit fit = fit_on(hardware, 2, points, fitting);
    const bool in_mode = fit.effort.device_tiles > 0 && (fit.effort.host_tiles > 0) == shared;
    check.expect(in_mode && fit.fingerprint == wanted, name + ": the CPU's partition " + mode);
  };
  expect_same("on one device", {cuda, 1}, false);
  const int devices = device_count(check);
  if (devices > 1) expect_same("on " + std::to_string(devices) + " devices", {cuda, devices}, false);
  expect_same("with half of the points beyond the device", {cuda, 1, budget_for(points, 0.5)}, true);
}

// No size is a whole number of tiles. The widest input fills a block's counters, and several batches a level.
void compare_inputs(Check& check, uint64_t count, uint32_t max_regions) {
  bsp::Fitting fitting{.sampling = {.max_regions = max_regions}};
  compare_modes(check, "10 axes", made_points(count, 10), fitting);
  compare_modes(check, "copula", made_points(count, 3), {.copula = true, .sampling = fitting.sampling});
  bsp::PointSet rounded = made_points(count, 3);
  for (double& value : rounded.values) value = static_cast<int>(value);
  compare_modes(check, "ties", rounded, {.tied = true, .sampling = fitting.sampling});
  fitting.sampling.max_regions = max_regions / 8;
  compare_modes(check, "256 axes", made_points(2 * bsp::tile_points + 1, bsp::max_axes), fitting);
}

void print_gain(const std::string& what, const Fit& slow, const Fit& fast, const std::string& target) {
  Check::figure(what + ", counting", slow.effort.seconds / fast.effort.seconds, "times; " + target);
  Check::figure(what + ", the whole fit", slow.seconds / fast.seconds, "times");
}

// The limit on regions keeps one thread's fit under a minute.
void time_modes(Check& check) {
  const bool cuda = !check.pretend();
  const int cores = static_cast<int>(base::allowed_cores().size());
  const bsp::PointSet points = made_points(check.pretend() ? 20'000 : 20'000'000, 10);
  bsp::Fitting fitting{.sampling = {.max_regions = check.pretend() ? 20U : 3000U}};
  const Fit thread = fit_on({}, 1, points, fitting);
  const Fit threads = fit_on({}, cores, points, fitting);
  const Fit one = fit_on({cuda, 1}, cores, points, fitting);
  check.expect(one.fingerprint == thread.fingerprint, "the timed fits give one partition");
  Check::figure("one device: the whole fit", one.seconds, "s");
  print_gain("one device against one thread", thread, one, "the target is 10");
  print_gain("one device against " + std::to_string(cores) + " threads", threads, one, "the target is 10");
  if (const int devices = device_count(check); devices > 1) {
    print_gain("distributed: " + std::to_string(devices) + " devices against one", one,
               fit_on({cuda, devices}, cores, points, fitting), "3.09 was published for four");
  } else {
    Check::unmeasured("distributed: four devices against one (published: 3.09)", "there is one GPU");
  }

  fitting.copula = true;
  const Fit alone = fit_on({}, cores, points, fitting);
  for (const int percent : {50, 90}) {
    print_gain("collaborative, " + std::to_string(percent) + "% on the device, against threads", alone,
               fit_on({cuda, 1, budget_for(points, percent / 100.0)}, cores, points, fitting),
               "9.97 was published");
  }
}

}  // namespace
}  // namespace perfcast::gpu_check

int main(int argc, char** argv) {
  namespace check = perfcast::gpu_check;
  const auto small = [](check::Check& stage) { check::compare_inputs(stage, 10'001, 24); };
  const auto compare = [&](check::Check& stage) {
    return stage.pretend() ? small(stage) : check::compare_inputs(stage, 1'000'003, 2000);
  };
  return check::run_stage(argc, argv, {compare, small, check::time_modes});
}
