// The names that a run gets when the user gives none.
#pragma once

#include <string>
#include <vector>

namespace perfcast::collector {

// The program's name, looking past launchers, wrappers and interpreters: "lulesh" for
// `mpirun -np 8 ./lulesh -s 60`.
std::string default_app(const std::vector<std::string>& command);

// The cluster's name, CPU and GPU, which like nodes share: "perlmutter-amd-epyc-7763-nvidia-a100".
std::string default_machine();

// "nvidia-a100-pcie-40gb" from "NVIDIA A100-PCIE-40GB".
std::string machine_name(const std::string& description);

}  // namespace perfcast::collector
