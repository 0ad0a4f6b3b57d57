#include "cli/jobs/jobs.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/output.h"
#include "cli/subcommands.h"

namespace perfcast::cli {

nlohmann::json json_of(const scheduler::JobLog& log) {
  nlohmann::json groups = nlohmann::json::array();
  for (const scheduler::Skipped& group : log.skipped) {
    groups.push_back({{"reason", group.reason}, {"rows", group.rows}, {"first_line", group.first_line}});
  }
  return {{"jobs", log.jobs.size()}, {"skipped", log.skipped_rows()}, {"skipped_rows", groups}};
}

void print_job_counts(const scheduler::JobLog& log) {
  fmt::print("{}: {}, {} skipped\n", printable(log.source), counted(log.jobs.size(), "job"),
             log.skipped_rows());
  std::vector<std::vector<std::string>> rows;
  rows.reserve(log.skipped.size());
  for (const scheduler::Skipped& group : log.skipped) {
    rows.push_back(
        {std::to_string(group.rows), fmt::format("{} (first on line {})", group.reason, group.first_line)});
  }
  print_columns(rows, "rl", "  ");
}

constinit const Subcommand jobs_command = {"jobs",
                                           "Predict a cluster's jobs from its log, and backfill with that",
                                           "perfcast jobs simulate sacct.txt", nullptr};

}  // namespace perfcast::cli
