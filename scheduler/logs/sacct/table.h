// sacct's tables: fixed width, or with a delimiter (-P, -p, --delimiter).
#pragma once

#include <string_view>

#include "scheduler/logs/job_log.h"
#include "scheduler/logs/log_stream.h"

namespace perfcast::scheduler {

bool is_sacct_header(std::string_view line);

// Reads the rest of the stream, whose last line was that header. Throws BadInput if a needed column is
// missing.
void read_sacct_table(std::string_view header, LogStream& stream, JobLog& log);

}  // namespace perfcast::scheduler
