// The part of a log that a simulation replays, and the machine that it is replayed on.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "scheduler/logs/job_log.h"

namespace perfcast::scheduler {

enum class Resource : uint8_t { cpus, nodes, gpus };
constexpr std::array<std::string_view, 3> resource_names = {"cpus", "nodes", "gpus"};

enum class CapacitySource : uint8_t { given, header, peak };
constexpr std::array<std::string_view, 3> capacity_source_names = {"given", "header", "peak"};

struct WorkloadOptions {
  std::optional<std::string> partition;
  Resource resource = Resource::cpus;
  std::optional<int64_t> capacity;  // else the header's, else the most that the log had in use at once
};

struct Workload {
  // Each job's `submit` is when it became eligible, since no policy could start it sooner; they are in that
  // order. There is at least one, and each fits the machine.
  JobLog log;
  Resource resource = Resource::cpus;
  int64_t capacity = 0;
  CapacitySource capacity_source = CapacitySource::given;

  int64_t size_of(const Job& job) const;
};

// Throws BadInput if no job is left.
Workload make_workload(JobLog log, const WorkloadOptions& options = {});

// The jobs that a predictor learns from: of that partition, and no wider than the header's machine.
JobLog read_usable_jobs(const std::string& path, const std::optional<std::string>& partition);

}  // namespace perfcast::scheduler
