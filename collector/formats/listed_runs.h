// Perfcast's own list of runs, as `export --json` and `runs --json` print it.
#pragma once

#include "collector/formats/run_list.h"

namespace perfcast::collector {

// The runs must be of one app on one machine. Throws BadInput.
Imported read_listed_runs(const Source& source);

}  // namespace perfcast::collector
