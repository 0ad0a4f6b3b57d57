// A trial as a probe: the forecast of its whole job takes the place of its runs, and none is stored.
#pragma once

#include <filesystem>
#include <string>

#include "study/journal/journal.h"

namespace perfcast::study {

// Whether a probe can foretell it: wall time, or memory.
bool can_forecast(const Measure& measure);

// `outcome` has the order, and gets the rest. The end of what the job has printed goes to `output`. Throws
// Error where the job cannot be guarded, and Interrupted.
void probe_trial(const Assignment& assignment, const std::string& line, const std::filesystem::path& output,
                 const base::Warn& warn, Outcome& outcome);

}  // namespace perfcast::study
