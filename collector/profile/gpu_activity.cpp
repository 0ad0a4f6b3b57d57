#include "collector/profile/gpu_activity.h"

#include <algorithm>
#include <map>

#include "instrument/trace/feature_names.h"

namespace perfcast::collector {

GpuActivity gpu_activity(const Profile& profile) {
  using trace::Quantity;
  std::map<std::string, std::map<Quantity, const Feature*>> subjects;
  for (const Feature& feature : profile.features) {
    const trace::FeatureName meaning = feature.meaning();
    if (feature.kind == trace::Kind::gpu) subjects[std::string(meaning.subject)][meaning.quantity] = &feature;
  }
  GpuActivity activity;
  for (const auto& subject : subjects) {
    const auto across_ranks = [&](Quantity quantity) -> std::optional<double> {
      const auto found = subject.second.find(quantity);
      if (found == subject.second.end()) return std::nullopt;
      return is_size(quantity) ? found->second->max : found->second->sum;
    };
    const auto total = [&](Quantity quantity) { return across_ranks(quantity).value_or(0); };
    if (subject.second.contains(Quantity::copies)) {
      activity.copies.push_back({subject.first.substr(subject.first.find(':') + 1), total(Quantity::copies),
                                 total(Quantity::bytes), across_ranks(Quantity::seconds)});
    } else if (subject.second.contains(Quantity::launches)) {
      activity.kernels.push_back({subject.first, total(Quantity::launches), across_ranks(Quantity::seconds),
                                  total(Quantity::grid), total(Quantity::block), total(Quantity::threads)});
    }
  }
  std::ranges::stable_sort(activity.kernels, std::greater(), &GpuKernel::seconds);
  std::ranges::stable_sort(activity.copies, std::greater(), &GpuCopies::seconds);
  return activity;
}

}  // namespace perfcast::collector
