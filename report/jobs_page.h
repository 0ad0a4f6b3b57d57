// The report of a job log that was replayed under several policies.
#pragma once

#include <vector>

#include "report/page.h"
#include "scheduler/simulator/waits.h"

namespace perfcast::report {

// `all` holds plain EASY and the chosen scenario.
Page jobs_page(const scheduler::Workload& workload, const std::vector<scheduler::Simulated>& all,
               scheduler::Scenario chosen);

}  // namespace perfcast::report
