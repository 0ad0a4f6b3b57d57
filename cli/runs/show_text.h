// A run's profile as `show` prints it for a reader.
#pragma once

#include "collector/profile/profile.h"
#include "base/run.h"

namespace perfcast::cli {

// Without `all`, each section has only its first lines.
void print_profile(const collector::Run& run, const collector::Profile& profile, bool all);

}  // namespace perfcast::cli
