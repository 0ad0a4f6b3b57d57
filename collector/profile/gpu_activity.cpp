#include "collector/profile/gpu_activity.h"

#include <algorithm>
#include <map>

#include "instrument/trace/gpu_features.h"

namespace perfcast::collector {

GpuActivity gpu_activity(const Profile& profile) {
  std::map<std::string, std::map<std::string, const Feature*>> subjects;  // and their features, by ending
  for (const Feature& feature : profile.features) {
    const size_t dot = feature.name.rfind('.');
    if (feature.kind == trace::Kind::gpu && dot != std::string::npos)
      subjects[feature.name.substr(0, dot)][feature.name.substr(dot)] = &feature;
  }
  GpuActivity activity;
  for (const auto& subject : subjects) {
    const auto across_ranks = [&](const char* ending) -> std::optional<double> {
      const auto found = subject.second.find(ending);
      if (found == subject.second.end()) return std::nullopt;
      return trace::is_gpu_size(ending) ? found->second->max : found->second->sum;
    };
    const auto total = [&](const char* ending) { return across_ranks(ending).value_or(0); };
    if (subject.second.contains(trace::copies_ending)) {
      activity.copies.push_back({subject.first.substr(subject.first.find(':') + 1),
                                 total(trace::copies_ending), total(trace::bytes_ending),
                                 across_ranks(trace::seconds_ending)});
    } else if (subject.second.contains(trace::launches_ending)) {
      activity.kernels.push_back({subject.first, total(trace::launches_ending),
                                  across_ranks(trace::seconds_ending), total(trace::grid_ending),
                                  total(trace::block_ending), total(trace::threads_ending)});
    }
  }
  std::ranges::stable_sort(activity.kernels, std::greater(), &GpuKernel::seconds);
  std::ranges::stable_sort(activity.copies, std::greater(), &GpuCopies::seconds);
  return activity;
}

}  // namespace perfcast::collector
