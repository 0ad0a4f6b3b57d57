// T4, the results format of the open autotuning schemas, in version 1.
#pragma once

#include "collector/formats/run_list.h"

namespace perfcast::collector {

// A run for each result. Throws BadInput.
Imported read_t4(const Source& source, const ImportChoices& choices);

// A result for each run, in milliseconds, as the tuners write them.
std::string format_t4(const std::vector<base::Run>& runs, const std::string& metric);

}  // namespace perfcast::collector
