// Finds the loop whose iterations are a run's steps.
#pragma once

#include <string>

#include "collector/traces.h"

namespace perfcast::forecast {

// Of the loops that live about as long as any, the outermost. Empty when none lives for much of the run.
std::string find_main_loop(const collector::Timeline& timeline);

}  // namespace perfcast::forecast
