// The pace of a job that was not rebuilt, from the MPI calls or kernel launches that it repeats.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "forecast/progress/projection.h"

namespace perfcast::forecast {

// "MPI_Send" of "MPI_Send.calls", or a kernel of its launches. Empty for any other feature, and for a call
// that polls, whose count is that of the waiting and not of the work.
std::string_view repeated_call(std::string_view feature);

// The latest of a count's samples over which it has grown evenly: at least three, or else none.
std::span<const trace::Sample> even_stretch(std::span<const trace::Sample> counts);

// In the trace's time, and without the share done. `options` has a total.
Projected project_calls(const trace::Trace& process, const ProjectionOptions& options);

// The calls that the process is repeating evenly, with how often, such as "MPI_Send 412/s"; or nothing.
std::string list_repeating_calls(const trace::Trace& process);

}  // namespace perfcast::forecast
