// What the subcommands that read a job log share.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "scheduler/logs/job_log.h"

namespace perfcast::cli {

constexpr const char* job_log_help = "SWF or sacct's output, plain or compressed; - is standard input";

// "jobs", "skipped" and "skipped_rows".
nlohmann::json json_of(const scheduler::JobLog& log);
// The same, as text.
void print_job_counts(const scheduler::JobLog& log);

}  // namespace perfcast::cli
