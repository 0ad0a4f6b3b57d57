// What Slurm's controller says of itself, its partitions and its reservations.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/error.h"
#include "scheduler/job.h"

namespace perfcast::scheduler {

struct Controller {
  std::string cluster;
  std::string version;
  bool has_task_prolog = false;
  // Why a job could be killed at its TimeMin here, or why that cannot be ruled out.
  std::optional<base::Error> refusal;
};

// From the output of `scontrol show config`. What is missing from it counts against applying.
Controller parse_controller(const std::string& configuration);

struct Partition {
  Seconds max_time = no_limit;
  std::optional<Seconds> next_reservation;  // when the next one on any of its nodes starts
};

// These throw Error.
Controller read_controller();
std::map<std::string, Partition> read_partitions(Seconds now);

}  // namespace perfcast::scheduler
