// `sacct --json`, of old versions (plain numbers) and new ones ({"set", "infinite", "number"}).
#pragma once

#include "scheduler/logs/job_log.h"
#include "scheduler/logs/log_stream.h"

namespace perfcast::scheduler {

// Reads one document or several in a row, and holds only one job's fields at a time. Throws BadInput.
void read_sacct_json(LogStream& stream, JobLog& log);

}  // namespace perfcast::scheduler
