// What a rank computes with: its threads, its GPUs, and the other ranks.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "workloads/cgc_svm/solver/device.h"
#include "workloads/cgc_svm/solver/plan.h"
#include "workloads/device/ranks.h"
#include "workloads/device/thread_team.h"

namespace perfcast::workloads::svm {

using Devices = std::vector<std::unique_ptr<Device>>;

// Collective. `wanted` is as for choose_gpus.
Devices open_gpus(const Ranks& ranks, int wanted);

class Hardware {
 public:
  Hardware(const Ranks& job, const PipelineSettings& settings, Devices devices = {});

  // The device whose host memory all lanes can use.
  Device& host() const { return gpus.empty() ? *cpu : *gpus[0]; }
  bool leads() const { return ranks.in_job().rank == 0; }

  // Each CPU thread gets a run of the items, and its own number.
  void share_out(size_t items, const std::function<void(size_t first, size_t end, int thread)>& step);

  // Collective: the sums that add(item, sums) makes over the items of all ranks.
  template <size_t N, typename Add>
  std::array<double, N> sum_over(size_t items, const Add& add) {
    std::vector<std::array<double, N>> parts(pipeline.threads);
    share_out(items, [&](size_t first, size_t end, int thread) {
      std::array<double, N> sums{};
      for (size_t i = first; i < end; ++i) add(i, sums);
      parts[thread] = sums;
    });
    std::array<double, N> total{};
    for (const auto& part : parts) {
      for (size_t k = 0; k < N; ++k) total[k] += part[k];
    }
    ranks.sum(total);
    return total;
  }

  template <typename Step>
  void for_each(size_t items, const Step& step) {
    share_out(items, [&](size_t first, size_t end, int) {
      for (size_t i = first; i < end; ++i) step(i);
    });
  }

  // Collective: gives all ranks the numbers of rank 0. Small dense algebra is done there alone, since ranks
  // with unlike processors would round it differently, and could then take different branches.
  void spread_from_leader(std::span<double> numbers) const;
  // Collective: every rank's words, in the order of the ranks.
  std::vector<uint64_t> gather(const std::vector<uint64_t>& words) const;

  const Ranks& ranks;
  const PipelineSettings pipeline;
  const std::unique_ptr<Device> cpu;
  const Devices gpus;
  ThreadTeam team;                                     // a member for each lane, in the order of plan_lanes
  std::vector<std::unique_ptr<DeviceStream>> streams;  // likewise
};

}  // namespace perfcast::workloads::svm
