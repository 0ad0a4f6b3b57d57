// What a run did on its GPUs, from its features of kind `gpu`. Counts and times are summed over ranks.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "collector/profile/profile.h"

namespace perfcast::collector {

struct GpuKernel {
  std::string name;
  double launches = 0;
  std::optional<double> seconds;  // absent where the GPU gave no times
  double grid = 0;                // the most blocks in a launch
  double block = 0;               // the most threads in a block
  double threads = 0;
};

struct GpuCopies {
  std::string direction;  // such as "host_to_device"
  double copies = 0;
  double bytes = 0;
  std::optional<double> seconds;
};

// Both lists have the longest time first.
struct GpuActivity {
  std::vector<GpuKernel> kernels;
  std::vector<GpuCopies> copies;
};

GpuActivity gpu_activity(const Profile& profile);

}  // namespace perfcast::collector
