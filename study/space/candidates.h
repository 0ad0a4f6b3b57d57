// Configurations that a table lists.
#pragma once

#include "base/run.h"

namespace perfcast::study {

// Whether the configuration has each of the values, as the same number or the same word.
bool has_values(const base::Params& configuration, const base::Params& values);

}  // namespace perfcast::study
