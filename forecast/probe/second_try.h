// How to probe again, where a skip has misled or broken the job and the time that is left allows better.
#pragma once

#include "forecast/probe/whole_job.h"

namespace perfcast::forecast {

// `first` is the answer of the first try, which is not whole.
std::optional<SkipBans> second_try(const Sighting& seen, const Pilot& pilot, const WholeJob& first,
                                   double seconds_left);

}  // namespace perfcast::forecast
