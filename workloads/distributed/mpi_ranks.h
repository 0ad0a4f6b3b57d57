// The ranks of MPI_COMM_WORLD, for a workload's core.
#pragma once

#include "workloads/device/ranks.h"

namespace perfcast::workloads {

class MpiRanks : public Ranks {
 public:
  // Collective.
  MpiRanks();

  RankPlace in_job() const override { return in_job_; }
  RankPlace on_node() const override { return on_node_; }

  void sum(std::span<double> items) const override;
  void sum(std::span<uint64_t> items) const override;
  void max(std::span<double> items) const override;
  void together(const std::function<void()>& step) const override;

 private:
  RankPlace in_job_;
  RankPlace on_node_;
};

}  // namespace perfcast::workloads
