// A run: one execution of an app, or one row of an imported table.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace perfcast::base {

enum class Status { ok, failed, timeout, killed };

std::string_view name_of(Status status);
Status status_named(std::string_view name);

// Values are kept as they were spelt.
using Params = std::map<std::string, std::string>;

struct Run {
  std::string id;
  std::string app;
  std::string machine;
  Status status = Status::ok;
  std::optional<double> seconds;  // a lower bound if cut short; absent for an imported failure
  double started = 0;             // seconds since 1970
  Params params;
  std::vector<std::string> command;  // empty when imported
};

// A time-out or a signal ended it, as Slurm's limit does, so it needed at least its seconds.
inline bool was_cut_short(const Run& run) {
  return (run.status == Status::timeout || run.status == Status::killed) && run.seconds > 0.0;
}

std::set<std::string> parameter_names(const std::vector<Run>& runs);

// Random, so that jobs on different nodes need not agree on one.
std::string new_run_id();

double seconds_since_1970();

}  // namespace perfcast::base
