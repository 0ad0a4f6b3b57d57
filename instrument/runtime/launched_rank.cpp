#include "instrument/runtime/launched_rank.h"

#include <algorithm>
#include <cstdlib>

#include "instrument/runtime/adapter.h"
#include "instrument/trace/environment.h"

// Null unless the program is linked with an MPI.
extern "C" [[gnu::weak, gnu::visibility("default")]] int PMPI_Initialized(int* flag);

namespace perfcast::runtime {
namespace {

// -1 where it is not set.
int launcher_number(const char* variable) {
  const char* value = std::getenv(variable);
  return value ? static_cast<int>(std::max(std::strtol(value, nullptr, 10), 0L)) : -1;
}

// srun may start one torchrun on each node, and then counts nodes.
bool is_torch_rank() { return launcher_number("RANK") >= 0 && launcher_number("WORLD_SIZE") > 0; }

}  // namespace

int launcher_rank() {
  for (const char* variable : {"OMPI_COMM_WORLD_RANK", is_torch_rank() ? "RANK" : "", "PMIX_RANK", "PMI_RANK",
                               "RANK", "SLURM_PROCID"}) {
    if (const int rank = launcher_number(variable); rank >= 0) return rank;
  }
  return 0;
}

int ranks_without_mpi() {
  if (PMPI_Initialized || std::getenv("OMPI_COMM_WORLD_RANK")) return 0;
  // A batch script has SLURM_PROCID and SLURM_NTASKS too, and hands them to a program that runs alone.
  const bool is_task =
      std::getenv("SLURM_PROCID") && (std::getenv(trace::srun_variable) || !std::getenv("SLURM_JOB_ID"));
  const int ranks = is_torch_rank() ? launcher_number("WORLD_SIZE")
                    : is_task       ? launcher_number("SLURM_NTASKS")
                                    : 0;
  return ranks > 1 && launcher_rank() < ranks ? ranks : 0;
}

}  // namespace perfcast::runtime
