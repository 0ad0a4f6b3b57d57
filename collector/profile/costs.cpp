#include "collector/profile/costs.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "collector/profile/places.h"

namespace perfcast::collector {

std::vector<Cost> costs(const Profile& profile) {
  std::map<std::string_view, double> sums;
  for (const Feature& feature : profile.features) sums[feature.name] = feature.sum;
  const auto count_of = [&](const std::string& name) {
    return sums.contains(name) ? std::optional(sums.at(name)) : std::nullopt;
  };
  std::vector<Cost> all;
  for (const Place& place : places(profile)) {
    all.push_back({Layer::place, name_in_file(place.name, place.file), place.file, place.line, place.seconds,
                   place.max_seconds, place.is_loop ? count_of(place.name) : std::nullopt});
  }
  using trace::Quantity;
  for (const Feature& time : profile.features) {
    const bool is_mpi = time.kind == trace::Kind::mpi;
    if (!(is_mpi || time.kind == trace::Kind::gpu) || time.meaning().quantity != Quantity::seconds) continue;
    const std::string name(time.meaning().subject);
    const bool is_copy = sums.contains(feature_name(name, Quantity::copies));
    const Quantity counted = is_mpi ? Quantity::calls : is_copy ? Quantity::copies : Quantity::launches;
    all.push_back({is_mpi ? Layer::mpi : Layer::gpu, name, "", 0, time.sum / std::max(profile.ranks, 1),
                   time.max, count_of(feature_name(name, counted))});
  }
  std::ranges::stable_sort(all, std::greater(), &Cost::seconds);
  return all;
}

std::string source_line(const std::string& file, unsigned line) {
  return file.empty() ? "" : fmt::format("{}:{}", std::filesystem::path(file).filename().string(), line);
}

std::string name_in_file(const std::string& name, const std::string& file) {
  const std::string start = std::filesystem::path(file).filename().string() + ":";
  return name.starts_with(start) ? name.substr(start.size()) : name;
}

const Feature* find_feature(const Profile& profile, std::string_view name) {
  const auto found = std::ranges::find(profile.features, name, &Feature::name);
  return found == profile.features.end() ? nullptr : &*found;
}

}  // namespace perfcast::collector
