// hyperfine's results. Its CSV is a table, and only its JSON has each run's time and exit code.
#pragma once

#include "collector/formats/run_list.h"

namespace perfcast::collector {

inline constexpr std::string_view hyperfine_prefix = "parameter_";  // of its CSV's columns
inline constexpr const char* hyperfine_command = "command";

// A run for each of a result's times, or one for a statistic that the choices name. Throws BadInput.
Imported read_hyperfine(const Source& source, const ImportChoices& choices, const base::Warn& warn);

// hyperfine writes a command with its parameters filled in. It stays a parameter only where several were
// compared at the same values, and then as it was typed: "gzip -{level}".
void restore_commands(PackedRuns& runs);

}  // namespace perfcast::collector
