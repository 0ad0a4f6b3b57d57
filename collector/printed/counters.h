// Keeps the counts that a job has printed, each with the times of its steps.
#pragma once

#include <vector>

#include "collector/printed/readings.h"

namespace perfcast::collector {

class PrintedCounters {
 public:
  // Readings with the same kind, label and total are of one counter.
  PrintedCounter& take(const Reading& reading, double seconds);

  const std::vector<PrintedCounter>& all() const { return counters_; }

 private:
  std::vector<PrintedCounter> counters_;
};

}  // namespace perfcast::collector
