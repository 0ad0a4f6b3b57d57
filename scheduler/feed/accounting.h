// A cluster's past jobs, from sacct.
#pragma once

#include <string>

#include "base/error.h"
#include "scheduler/job.h"

namespace perfcast::scheduler {

// A log of all users' jobs in that period, in which a job may be listed twice. Throws Error where sacct tells
// nothing, and warns where it tells only of the latest weeks.
std::string read_accounting(const std::string& cluster, Seconds from, Seconds until, const base::Warn& warn);

}  // namespace perfcast::scheduler
