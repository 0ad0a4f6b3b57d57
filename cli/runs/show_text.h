// A run's profile as `show` prints it for a reader.
#pragma once

#include "base/run.h"
#include "collector/profile/profile.h"

namespace perfcast::cli {

// Without `all`, each section has only its first lines.
void print_profile(const base::Run& run, const collector::Profile& profile, bool all);

}  // namespace perfcast::cli
