// Settings for tests that start many short MPI jobs.
#pragma once

#include <string>

namespace perfcast::workloads {

// Open MPI then starts in a sixth of the time, and ends a job without a second's grace.
inline std::string quickly(const std::string& lines) {
  return "export OMPI_MCA_pml=ob1 OMPI_MCA_ess_singleton_isolated=1 OMPI_MCA_odls_base_sigkill_timeout=0 "
         "OMPI_MCA_mpi_yield_when_idle=1\n" +
         lines;
}

}  // namespace perfcast::workloads
