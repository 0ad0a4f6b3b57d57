// The Standard Workload Format of the Parallel Workloads Archive: 18 numbers a job, and -1 for "not known".
#pragma once

#include <string_view>

#include "scheduler/logs/job_log.h"

namespace perfcast::scheduler {

// Whether the line is a comment or a job of that format.
bool is_swf(std::string_view line);

void add_swf_line(std::string_view line, size_t number, JobLog& log);

}  // namespace perfcast::scheduler
