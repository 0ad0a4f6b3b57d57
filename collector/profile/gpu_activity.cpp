#include "collector/profile/gpu_activity.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "collector/profile/costs.h"
#include "instrument/trace/feature_names.h"
#include "instrument/trace/gpu_features.h"

namespace perfcast::collector {
namespace {

std::vector<GpuDevice> devices_in(const Profile& profile) {
  using trace::DeviceMeasure;
  std::vector<GpuDevice> devices;
  for (int number = 0; number < trace::most_devices; ++number) {
    const auto read = [&](DeviceMeasure measure, double Feature::* field) {
      const Feature* found = find_feature(
          profile, fmt::format("gpu{}{}", number, trace::device_endings[static_cast<int>(measure)]));
      return found ? std::optional(found->*field) : std::nullopt;
    };
    if (const std::optional<double> busy = read(DeviceMeasure::busy_seconds, &Feature::sum))
      devices.push_back({number, *busy, read(DeviceMeasure::peak_memory_bytes, &Feature::max),
                         read(DeviceMeasure::utilisation, &Feature::min),
                         read(DeviceMeasure::joules, &Feature::sum)});
  }
  return devices;
}

std::string to_depth(const std::string& name, int deepest) {
  std::string kept;
  int depth = 0;
  for (const char letter : name) {
    depth -= letter == '>' || letter == ')' || letter == '}';
    if (depth <= deepest) kept += letter;
    depth += letter == '<' || letter == '(' || letter == '{';
  }
  return kept;
}

}  // namespace

GpuActivity gpu_activity(const Profile& profile) {
  using trace::Quantity;
  std::map<std::string, std::map<Quantity, const Feature*>> subjects;
  for (const Feature& feature : profile.features) {
    const trace::FeatureName meaning = feature.meaning();
    if (feature.kind == trace::Kind::gpu) subjects[std::string(meaning.subject)][meaning.quantity] = &feature;
  }
  GpuActivity activity{.devices = devices_in(profile)};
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

std::string short_kernel_name(std::string name, size_t width) {
  if (name.size() <= width) return name;
  for (size_t end = name.find("::"); end != std::string::npos; end = name.find("::", end)) {
    const bool is_anonymous = std::string_view(name).substr(0, end).ends_with("namespace)");
    const size_t start = is_anonymous ? name.rfind('(', end) : name.find_last_of(" <>(){},*&:", end - 1) + 1;
    name.erase(start, start == end ? 0 : end + 2 - start);
    end = start == end ? end + 2 : start;
  }
  constexpr int deepest_kept = 3;
  for (int depth = deepest_kept; depth > 0 && name.size() > width; --depth) name = to_depth(name, depth);
  return name.size() <= width ? name : name.substr(0, width) + "...";
}

}  // namespace perfcast::collector
