// All that a workload's core knows of MPI. This class is a job of one rank; distributed/mpi_ranks.h has many.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

namespace perfcast::workloads {

// Where a rank stands among some ranks.
struct RankPlace {
  int rank = 0;
  int count = 1;
};

// The functions that take an argument are collective. A reduction works in place, item by item.
class Ranks {
 public:
  virtual ~Ranks() = default;

  virtual RankPlace in_job() const { return {}; }
  virtual RankPlace on_node() const { return {}; }

  virtual void sum(std::span<double> /*items*/) const {}
  virtual void sum(std::span<uint64_t> /*items*/) const {}
  virtual void max(std::span<double> /*items*/) const {}
  // Runs a step that is not collective. If it throws a base::Error on some rank, every rank throws that.
  virtual void together(const std::function<void()>& step) const { step(); }
};

}  // namespace perfcast::workloads
