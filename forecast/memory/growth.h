// What a job's memory would have grown by in the time that its probe has left out.
#pragma once

#include <vector>

#include "collector/memory/memory_log.h"
#include "forecast/skip/saving.h"

namespace perfcast::forecast {

struct GrownPeak {
  double bytes = 0;
  double highest_bytes = 0;  // on the less kind reading of each growth
  double grown_bytes = 0;    // the most that one loop adds to `bytes`,
  Followed grows_in;         // and that loop
};

// The samples' times are those of the savings.
GrownPeak grown_peak(const std::vector<collector::MemorySample>& samples, const std::vector<Saving>& savings);

}  // namespace perfcast::forecast
