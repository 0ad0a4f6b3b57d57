// The script that `submit` gives to sbatch in place of the user's. It holds that one's text, so that a later
// edit does not reach the queued job, and runs a copy of it under `perfcast run`.
#pragma once

#include <cmath>
#include <filesystem>
#include <string>
#include <vector>

#include "forecast/batch/script_job.h"

namespace perfcast::forecast {

// What it tells `run`, as TAG:SECONDS:COPY.
struct Ticket {
  std::string tag;                   // of the job's inputs
  double signal_seconds = INFINITY;  // as in ScriptLimits
  std::filesystem::path copy;        // in a folder of its own
};

// `flags` are for `run`. The ticket's copy is made as the job starts.
std::string wrapped_script(const ScriptJob& job, const Ticket& ticket, const std::vector<std::string>& flags);

// Throws BadInput.
Ticket parse_ticket(const std::string& text);

// The command with the copy in place of its script.
std::vector<std::string> with_copy(std::vector<std::string> command, const Ticket& ticket);

void remove_copy(const Ticket& ticket) noexcept;

}  // namespace perfcast::forecast
