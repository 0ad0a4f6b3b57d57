// The formats that are one JSON document with an entry for each run. Their readers throw BadInput.
#pragma once

#include "collector/formats/objectives.h"
#include "collector/formats/run_list.h"

namespace perfcast::collector {

// T4, the results format of the open autotuning schemas, in version 1.
Imported read_t4(const Source& source, const ImportChoices& choices);
// In milliseconds, as the tuners write them.
std::string format_t4(const std::vector<base::Run>& runs, const std::string& metric,
                      const RunObjectives& objectives);

// Kernel Tuner's cache: an entry for each configuration, with its mean time in milliseconds. An interrupted
// cache gives its whole entries.
Imported read_kernel_tuner(const Source& source, const ImportChoices& choices, const base::Warn& warn);

// Perfcast's own list, as `export --json` and `runs --json` print it. The runs must be of one app on one
// machine.
Imported read_listed_runs(const Source& source);

}  // namespace perfcast::collector
