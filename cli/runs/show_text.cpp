#include "cli/runs/show_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/amount.h"
#include "base/duration.h"
#include "cli/output.h"
#include "collector/profile/costs.h"
#include "collector/profile/gpu_activity.h"
#include "collector/profile/places.h"
#include "collector/profile/steps.h"
#include "instrument/trace/gpu_features.h"
#include "instrument/trace/system_features.h"

namespace perfcast::cli {
namespace {

using base::format_duration;
using collector::Feature;
using collector::Place;
using collector::Profile;
using Rows = std::vector<std::vector<std::string>>;
using trace::Kind;

constexpr size_t lines_in_a_section = 8;
constexpr size_t longest_kernel_name = 60;  // Those of templates run to thousands of characters.
constexpr double fewest_shown_threads = 1.05;

// How far the busiest rank is above the mean.
std::string imbalance(const Feature& feature, int ranks) {
  return ranks > 1 && feature.sum > 0 ? percent_text(feature.max * ranks / feature.sum - 1) : "";
}

// A column with nothing in it is left out.
void print_section(Rows rows, std::string alignment, bool all) {
  if (rows.size() < 2) return;
  const size_t hidden = all ? 0 : rows.size() - 1 - std::min(rows.size() - 1, lines_in_a_section);
  rows.resize(rows.size() - hidden);
  for (size_t column = alignment.size(); column-- > 0;) {
    if (std::any_of(rows.begin() + 1, rows.end(), [&](const auto& row) { return !row[column].empty(); }))
      continue;
    for (auto& row : rows) row.erase(row.begin() + column);
    alignment.erase(column, 1);
  }
  fmt::print("\n");
  print_columns(rows, alignment);
  if (hidden > 0) fmt::print("and {} more; --all lists them\n", hidden);
}

Rows time_rows(const Profile& profile) {
  Rows rows = {{"time in a rank", "mean", "share", "imbalance", "calls", "bytes"}};
  const Feature* wall = find_feature(profile, collector::wall_seconds);
  if (!wall) return rows;
  const auto add = [&](const std::string& label, const Feature& seconds, std::string calls,
                       std::string bytes) {
    rows.push_back({label, format_duration(seconds.sum / profile.ranks),
                    percent_text(seconds.sum / wall->sum), imbalance(seconds, profile.ranks),
                    std::move(calls), std::move(bytes)});
  };
  add("computation", *find_feature(profile, collector::compute_seconds), "", "");
  const auto by_name = collector::mpi_calls(profile);
  std::vector<std::pair<std::string, collector::MpiCall>> calls(by_name.begin(), by_name.end());
  std::ranges::stable_sort(calls, std::greater(), [](const auto& call) { return call.second.seconds; });
  for (const auto& [name, call] : calls) {
    const Feature* seconds = find_feature(profile, feature_name(name, trace::Quantity::seconds));
    if (seconds) add(name, *seconds, count_text(call.calls), call.bytes > 0 ? bytes_text(*call.bytes) : "");
  }
  return rows;
}

Rows step_rows(const Profile& profile, double job_seconds) {
  Rows rows = {{"time by step", "time", "share", "runs"}};
  for (const auto& [number, app, seconds, runs] : collector::steps_of(profile)) {
    rows.push_back({fmt::format("{} {}", number, app), format_duration(seconds),
                    percent_text(seconds / job_seconds), runs > 1 ? count_text(runs) : ""});
  }
  return rows;
}

// Of a feature or a place.
std::string file_and_line(const auto& site) { return collector::source_line(site.file, site.line); }

// The name without its file, which stands beside it.
std::string label(const auto& site) { return site.name.substr(site.name.find(':') + 1); }

std::string duration_if_any(double seconds) { return seconds > 0 ? format_duration(seconds) : ""; }

// Where the time was spent, which is mostly in loops.
Rows own_time_rows(std::vector<Place> places, double wall, int ranks) {
  const auto own = [](const Place& place) { return place.seconds + place.mpi_seconds; };
  std::erase_if(places, [&](const Place& place) { return own(place) == 0; });
  std::ranges::stable_sort(places, std::greater(), own);
  Rows rows = {{"time by place", "self", "in MPI", "share", "threads", "imbalance", ""}};
  for (const Place& place : places) {
    const double threads = place.seconds > 0 ? place.thread_seconds / place.seconds : 1;
    const Feature self = {.max = place.max_seconds, .sum = place.seconds * ranks};
    rows.push_back({file_and_line(place), duration_if_any(place.seconds), duration_if_any(place.mpi_seconds),
                    percent_text(own(place) / wall),
                    threads >= fewest_shown_threads ? fmt::format("{:.1f}", threads) : "",
                    imbalance(self, ranks), label(place)});
  }
  return rows;
}

Rows function_rows(std::vector<Place> places, double wall) {
  std::erase_if(places, [](const Place& place) { return place.is_loop; });
  std::ranges::stable_sort(places, std::greater(), &Place::total_seconds);
  Rows rows = {{"time by function", "total", "share", ""}};
  for (const Place& place : places) {
    rows.push_back({file_and_line(place), format_duration(place.total_seconds),
                    percent_text(place.total_seconds / wall), label(place)});
  }
  return rows;
}

void print_gpu(const Profile& profile, double wall, bool all) {
  const auto mean = [&](std::optional<double> sum) {
    return sum ? format_duration(*sum / profile.ranks) : "";
  };
  const auto share = [&](std::optional<double> sum) {
    return sum ? percent_text(*sum / profile.ranks / wall) : "";
  };
  const collector::GpuActivity activity = collector::gpu_activity(profile);
  Rows kernels = {{"GPU kernels", "time", "share", "launches", "grid", "block"}};
  for (const collector::GpuKernel& kernel : activity.kernels) {
    kernels.push_back({all ? kernel.name : collector::short_kernel_name(kernel.name, longest_kernel_name),
                       mean(kernel.seconds), share(kernel.seconds), count_text(kernel.launches),
                       count_text(kernel.grid), count_text(kernel.block)});
  }
  print_section(kernels, "lrrrrr", all);
  Rows copies = {{"GPU copies", "time", "share", "copies", "bytes"}};
  for (collector::GpuCopies way : activity.copies) {
    std::ranges::replace(way.direction, '_', ' ');
    copies.push_back({way.direction, mean(way.seconds), share(way.seconds), count_text(way.copies),
                      bytes_text(way.bytes)});
  }
  print_section(copies, "lrrrr", all);
  if (const Feature* busy = find_feature(profile, trace::gpu_seconds))
    fmt::print("the GPU was busy for {} ({})\n", mean(busy->sum), share(busy->sum));
  if (const Feature* nccl = find_feature(profile, trace::gpu_communication_seconds))
    fmt::print("NCCL communicated or waited for {} ({})\n", mean(nccl->sum), share(nccl->sum));
  Rows devices = {{"GPUs", "busy", "share", "utilisation", "peak memory", "energy"}};
  for (const auto& [number, seconds, bytes, utilisation, joules] : activity.devices) {
    devices.push_back({std::to_string(number), mean(seconds), share(seconds),
                       utilisation ? percent_text(*utilisation) : "", bytes ? bytes_text(*bytes) : "",
                       joules ? count_text(*joules) + " J" : ""});
  }
  print_section(devices, "lrrrrr", true);
}

// Of a rank. A run that was cut off with its launcher has no time but what its traces hold.
double wall_time(const base::Run& run, const Profile& profile, const std::vector<Place>& places) {
  const Feature* ranks_wall = find_feature(profile, collector::wall_seconds);
  double wall = ranks_wall ? ranks_wall->sum / profile.ranks : run.seconds.value_or(0);
  for (const Place& place : places) wall = std::max(wall, place.total_seconds);
  return wall;
}

Rows count_rows(const Profile& profile, Kind kind, const char* title, const char* unit) {
  std::vector<Feature> features = profile.features;
  std::erase_if(features, [&](const Feature& feature) { return feature.kind != kind; });
  std::ranges::stable_sort(features, std::greater(), &Feature::sum);
  Rows rows = {{title, unit, "imbalance", ""}};
  for (const Feature& feature : features)
    rows.push_back(
        {file_and_line(feature), count_text(feature.sum), imbalance(feature, profile.ranks), label(feature)});
  return rows;
}

Rows value_rows(const Profile& profile) {
  Rows rows = {{"values", "least", "most", ""}};
  for (const Feature& feature : profile.features) {
    if (feature.kind != Kind::value) continue;
    rows.push_back({file_and_line(feature), fmt::format("{:.10g}", feature.min),
                    fmt::format("{:.10g}", feature.max), label(feature)});
  }
  return rows;
}

std::string memory_text(const base::Run& run, const Profile& profile) {
  const Feature* node = find_feature(profile, trace::node_memory_bytes);
  const Feature* rank = find_feature(profile, trace::peak_memory_bytes);
  std::vector<std::string> peaks;
  if (node) peaks.push_back(bytes_text(node->max) + (node->sum > node->max ? " on its fullest node" : ""));
  if (rank && (!node || profile.ranks > 1))
    peaks.push_back(bytes_text(rank->max) + (profile.ranks > 1 ? " in a rank" : ""));
  return peaks.empty() ? ""
                       : fmt::format("peak memory {}{}", was_cut_short(run) ? "at least " : "",
                                     fmt::join(peaks, " and "));
}

void print_resources(const base::Run& run, const Profile& profile) {
  std::vector<std::string> parts;
  if (const Feature* cpu = find_feature(profile, trace::cpu_seconds))
    parts.push_back("CPU " + format_duration(cpu->sum));
  if (std::string memory = memory_text(run, profile); !memory.empty()) parts.push_back(std::move(memory));
  if (const Feature* read = find_feature(profile, trace::read_bytes))
    parts.push_back("read " + bytes_text(read->sum));
  if (const Feature* written = find_feature(profile, trace::written_bytes))
    parts.push_back("wrote " + bytes_text(written->sum));
  if (!parts.empty()) fmt::print("\n{}\n", fmt::join(parts, ", "));
  parts.clear();
  for (const Feature& feature : profile.features) {
    if (feature.kind == Kind::counter) parts.push_back(feature.name + " " + count_text(feature.sum));
  }
  if (!parts.empty()) fmt::print("{}\n", printable(fmt::to_string(fmt::join(parts, ", "))));
}

}  // namespace

void print_profile(const base::Run& run, const Profile& profile, bool all) {
  fmt::print("{} on {}: {}", printable(run.app), printable(run.machine), name_of(run.status));
  if (run.seconds) fmt::print(", {}{}", was_cut_short(run) ? "at least " : "", format_duration(*run.seconds));
  if (profile.ranks > 0) fmt::print(", {}", base::counted(profile.ranks, "rank"));
  fmt::print(" ({} {})\n", run.command.empty() ? "imported run" : "run", run.id.substr(0, 8));
  if (!run.command.empty()) fmt::print("  {}\n", printable(fmt::to_string(fmt::join(run.command, " "))));
  if (!run.params.empty()) fmt::print("  {}\n", printable(params_text(run.params)));
  print_section(step_rows(profile, run.seconds.value_or(0)), "lrrr", all);
  print_section(time_rows(profile), "lrrrrr", all);
  const std::vector<Place> places = collector::places(profile);
  const double wall = wall_time(run, profile, places);
  print_gpu(profile, wall, all);
  print_section(own_time_rows(places, wall, profile.ranks), "lrrrrrl", all);
  print_section(function_rows(places, wall), "lrrl", all);
  print_section(count_rows(profile, Kind::loop, "busiest loops", "iterations"), "lrrl", all);
  if (all) {
    print_section(count_rows(profile, Kind::branch, "branches", "taken"), "lrrl", all);
    print_section(value_rows(profile), "lrrl", all);
  }
  print_resources(run, profile);
  for (const std::string& note : profile.notes) fmt::print("note: {}\n", printable(note));
}

}  // namespace perfcast::cli
