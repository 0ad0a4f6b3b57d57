#include "forecast/memory/memory.h"

#include <algorithm>

#include "collector/profile/gpu_activity.h"
#include "instrument/trace/system_features.h"

namespace perfcast::forecast {
namespace {

// For what differs from run to run, the kernel's page tables, and a peak between two samples.
constexpr double memory_margin = 1.15;
// Perfcast's own processes are in the job too.
constexpr double own_bytes = 16 << 20;

}  // namespace

double memory_limit(double peak_bytes) { return memory_margin * peak_bytes + own_bytes; }

std::optional<Memory> measured_memory(const collector::Profile& profile, bool is_whole) {
  const auto peak = std::ranges::find(profile.features, trace::node_memory_bytes, &collector::Feature::name);
  if (peak == profile.features.end()) return std::nullopt;
  Memory memory{peak->max, is_whole ? memory_limit(peak->max) : INFINITY};
  for (const collector::GpuDevice& device : collector::gpu_activity(profile).devices)
    memory.gpu_bytes = std::max(memory.gpu_bytes, device.peak_memory_bytes);
  return memory;
}

}  // namespace perfcast::forecast
