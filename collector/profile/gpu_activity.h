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

// By its number in each rank. All but the first are the whole device's, from NVML.
struct GpuDevice {
  int number = 0;
  double busy_seconds = 0;
  std::optional<double> peak_memory_bytes;  // the most of any rank's
  std::optional<double> utilisation;        // the least
  std::optional<double> joules;
};

// The first two lists have the longest time first.
struct GpuActivity {
  std::vector<GpuKernel> kernels;
  std::vector<GpuCopies> copies;
  std::vector<GpuDevice> devices;
};

GpuActivity gpu_activity(const Profile& profile);

// Without namespaces, and without its innermost template arguments as far as that is needed to fit.
std::string short_kernel_name(std::string name, size_t width);

}  // namespace perfcast::collector
