// The MPI calls that are no part of a program's own work, by the names of their features.
#pragma once

#include <string_view>

namespace perfcast::trace {

inline bool starts_mpi(std::string_view feature) {
  return feature.starts_with("MPI_Init") || feature.starts_with("MPI_Session_init");
}

inline bool ends_mpi(std::string_view feature) {
  return feature.starts_with("MPI_Finalize") || feature.starts_with("MPI_Session_finalize");
}

}  // namespace perfcast::trace
