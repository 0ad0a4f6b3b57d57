// Looking at a running job again and again, at a small cost to it.
#pragma once

#include <cmath>
#include <filesystem>
#include <functional>

#include "collector/job/running_job.h"

namespace perfcast::forecast {

// Both in seconds from now.
struct NextLook {
  double wanted = 0;         // It comes later where looking is costly,
  double latest = INFINITY;  // but not after this.
};

// For a job of that age.
double usual_pause(double elapsed);

// Calls `look` with the job and the pause that was planned since its last call. Returns when the job has
// ended.
void keep_looking(const std::filesystem::path& folder,
                  const std::function<NextLook(const collector::RunningJob&, double)>& look);

}  // namespace perfcast::forecast
