// Tells a job that was ended from outside from one that ended by itself, where its own end does not show it.
#pragma once

#include <filesystem>

#include "collector/job/job.h"

namespace perfcast::collector {

// Makes the ending `killed` or `timeout` if that is what it was. Call it while the ChildJob still exists,
// which holds back the signals. `folder` is the run's, or empty.
void note_termination(Ending& ending, const base::Command& command, const std::filesystem::path& folder);

}  // namespace perfcast::collector
