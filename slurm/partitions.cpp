#include "slurm/partitions.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/duration.h"
#include "base/number.h"
#include "base/text.h"
#include "slurm/commands.h"
#include "slurm/times.h"

namespace perfcast::slurm {
namespace {

constexpr double bytes_in_slurms_unit = 1 << 20;

std::vector<std::string> shown_lines(const std::string& cluster, const char* entity) {
  return base::split(
      call_slurm_again(on_clusters({"scontrol", "--all", "--oneliner", "show", entity}, cluster)), '\n');
}

double number_in(const std::string& line, const std::string& key) {
  return base::parse_number(field_of(line, key)).value_or(0);
}

// `kind` is "Max" or "Def".
std::optional<MemoryLimit> memory_limit(const std::string& kind, const std::string& partition,
                                        Configuration& cluster) {
  for (const bool is_own : {true, false}) {
    for (const bool is_per_cpu : {true, false}) {
      const std::string key = kind + (is_per_cpu ? "MemPerCPU" : "MemPerNode");
      const double amount = is_own ? number_in(partition, key) : base::parse_number(cluster[key]).value_or(0);
      if (amount > 0) return MemoryLimit{amount * bytes_in_slurms_unit, is_per_cpu};
    }
  }
  return std::nullopt;
}

std::map<std::string, std::set<NodeKind>> nodes_by_partition(const std::string& cluster) {
  std::map<std::string, std::set<NodeKind>> kinds;
  for (const std::string& line : shown_lines(cluster, "node")) {
    const double for_jobs = number_in(line, "CPUEfctv");
    const double cpus = for_jobs > 0 ? for_jobs : number_in(line, "CPUTot");
    const NodeKind kind{
        (number_in(line, "RealMemory") - number_in(line, "MemSpecLimit")) * bytes_in_slurms_unit,
        static_cast<int>(cpus), static_cast<int>(cpus / std::max(number_in(line, "ThreadsPerCore"), 1.0))};
    for (const std::string& name : base::split(field_of(line, "Partitions"), ',')) kinds[name].insert(kind);
  }
  return kinds;
}

void add_partitions(const std::string& cluster, const std::vector<std::string>& names,
                    std::vector<PartitionLimits>& found) {
  Configuration settings = read_configuration(cluster);
  std::map<std::string, std::set<NodeKind>> nodes = nodes_by_partition(cluster);
  for (const std::string& line : shown_lines(cluster, "partition")) {
    const std::string name = field_of(line, "PartitionName");
    if (names.empty() ? field_of(line, "Default") != "YES" : std::ranges::count(names, name) == 0) continue;
    const auto time = [&](const char* key, double absent) {
      const std::optional<int64_t> seconds = parse_elapsed(field_of(line, key));
      return seconds ? static_cast<double>(*seconds) : absent;
    };
    const double max_time = time("MaxTime", INFINITY);
    found.push_back({name,
                     max_time,
                     time("DefaultTime", max_time),
                     memory_limit("Max", line, settings),
                     memory_limit("Def", line, settings),
                     {nodes[name].begin(), nodes[name].end()}});
  }
}

}  // namespace

double PartitionLimits::most_memory() const {
  double most = 0;
  for (const NodeKind& node : nodes) {
    // RealMemory is 1 where a site has not set it. Under a limit for each CPU, Slurm gives a job more CPUs.
    const double own = node.memory > bytes_in_slurms_unit ? node.memory : INFINITY;
    most = std::max(most, max_memory ? std::min(own, max_memory->for_cpus(node.cpus)) : own);
  }
  return nodes.empty() ? INFINITY : most;
}

std::vector<PartitionLimits> partitions_for(const SbatchOptions& options) {
  const std::vector<std::string> names = base::split(options.value("partition").value_or(""), ',');
  std::vector<PartitionLimits> found;
  for (const std::string& cluster : each_cluster(options.value("clusters").value_or("")))
    add_partitions(cluster, names, found);
  for (const std::string& name : names) {
    if (std::ranges::count(found, name, &PartitionLimits::name) == 0)
      throw base::BadInput(options.find("partition")->source.prefix() + "there is no partition " + name,
                           "list them with: sinfo");
  }
  return found;
}

std::optional<std::string> why_not_allowed(const std::vector<PartitionLimits>& partitions, double seconds,
                                           double memory) {
  std::vector<std::string> reasons;
  for (const PartitionLimits& partition : partitions) {
    std::vector<std::string> limits;
    if (seconds > partition.max_time) limits.push_back(base::format_duration(partition.max_time));
    if (memory > partition.most_memory())
      limits.push_back(fmt::format("{:.0f}M on a node", partition.most_memory() / bytes_in_slurms_unit));
    if (limits.empty()) return std::nullopt;
    reasons.push_back(
        fmt::format("partition {} allows at most {}", partition.name, fmt::join(limits, " and ")));
  }
  return reasons.empty() ? std::nullopt : std::optional(fmt::to_string(fmt::join(reasons, "; ")));
}

}  // namespace perfcast::slurm
