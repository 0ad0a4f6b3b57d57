// A run's timeline in the Trace Event JSON that Perfetto opens.
#pragma once

#include <string>

#include "base/run.h"
#include "collector/profile/traces.h"

namespace perfcast::collector {

// `main_loop` is a feature's name, or empty. Time 0 is the job's launch.
std::string trace_events(const base::Run& run, const Timeline& timeline, const std::string& main_loop);

}  // namespace perfcast::collector
