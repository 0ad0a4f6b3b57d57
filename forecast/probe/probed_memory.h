// The memory of a whole job, from what its probe held and what that has left out.
#pragma once

#include "forecast/probe/watch.h"

namespace perfcast::forecast {

// Sets `probed.memory` from the rest of it, and adds a caveat where the memory grows much.
void add_memory(const Sighting& seen, const std::vector<Permit>& permits, Probed& probed);

// For a probe that has seen only the start, as a model needs no more. The later phases' memory is known only
// from the model's runs.
void add_modelled_memory(const models::ProbeModel& model, const Sighting& seen, Probed& probed);

}  // namespace perfcast::forecast
