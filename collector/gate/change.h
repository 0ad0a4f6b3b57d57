// By how much one side is slower than the other, and how sure that is.
#pragma once

#include "collector/gate/sample.h"

namespace perfcast::collector {

struct Change {
  double log_ratio = 0;  // of the time after to the time before
  double margin = 0;     // half of its 95% interval

  double low() const { return log_ratio - margin; }
  double high() const { return log_ratio + margin; }
};

// Neither sample may have a fault.
Change estimate_change(const Sides& sides, Clock clock);

}  // namespace perfcast::collector
