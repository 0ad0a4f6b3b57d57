// The words in which `run --eta` and `watch` tell of a stall.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "forecast/running/stall.h"

namespace perfcast::cli {

// "no progress for 12m 00s", at that time of the job's.
std::string quiet_text(const forecast::Stall& stall, double elapsed);
// "ranks 0 to 2 wait in MPI_Allreduce for rank 3 on n2, which is asleep at solver.c:88"
std::string ranks_text(const forecast::Stall& stall);
nlohmann::json stall_json(const forecast::Stall& stall, double elapsed);

}  // namespace perfcast::cli
